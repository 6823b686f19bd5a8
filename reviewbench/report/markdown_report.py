"""The summary as Markdown, for a message or a wiki. Its table holds what the chart shows."""

from reviewbench.report.sections.blocks import Block, Note, Points, Section, Table
from reviewbench.support.writing.markdown import as_text, markdown_table


def markdown_report(section: Section) -> str:
    return "\n\n".join([f"# {as_text(section.title)}", *filter(None, map(_draw, section.blocks))]) + "\n"


def _draw(block: Block) -> str | None:
    if isinstance(block, Note):
        return f"**{as_text(block.text)}**" if block.headline else as_text(block.text)
    if isinstance(block, Points):
        return f"**{as_text(block.title)}**\n\n" + "\n".join(f"- {as_text(each)}" for each in block.sentences)
    if isinstance(block, Table):
        rows = [[f"{cell.text} ({cell.note})" if cell.note else cell.text for cell in row] for row in block.cells()]
        return f"{markdown_table(block.headings, rows)}\n\n{as_text(block.caption)}".strip()
    return None
