"""Finds and masks the names that would tell a rater who made a finding."""

import re
from collections.abc import Callable
from functools import cached_property, lru_cache
from unicodedata import normalize

from reviewbench.intake.markdown.house_style import word_set

MASK = "[name]"

# A safety net for a product that names itself while its arm is called something else.
_PRODUCTS = ("coderabbit", "greptile", "qodo", "bugbot", "sourcery", "codeant", "korbit", "kilocode", "pr-agent")
_MODEL_FAMILIES = word_set("""
    anthropic chatgpt claude codestral codex copilot deepseek devin gemini gemma glm gpt grok haiku kimi llama
    mistral openai opus qwen sonnet
""")
# Models also name themselves. These are often a claim's subject too, so with no code to look in they mostly stay.
_ASSISTANTS = word_set("anthropic chatgpt claude codex copilot deepseek gemini openai qwen")
_INTRODUCES = re.compile(
    r"\b(?:I'm|I’m|I am|according to|(?:made|built|trained|created) by) $|(?:^|[.!?] )As $", re.IGNORECASE
)
_SPEAKS = re.compile(r" (?:has )?(?:found|recommends|suggests|thinks|noticed|flagged|detected|says|here)\b")
# No claim could be read without these words, and as they are in every arm's prose they point to none.
_GRAMMAR = word_set("""
    after all and any before both first for from last link name new next none not null off old one other our
    second the third this three two with without
""")
# These are likely to be in the code. Where a case has no code to look in, they are taken to be.
_EVERYDAY = word_set("""
    agent api app base baseline bot check client code control current default fast full head http lint linter local
    long main model native prompt python review reviewer script security server short slow strict test tool
""")
_TOKEN = re.compile(r"[^\W\d_]+|\d+")
_GAP = r"[\s._:/-]{0,2}"
# One word may be written as two, as in `acme-bot` and `Code Rabbit`. Plain prose, as in `base line`, is left alone.
_GAP_IN_A_WORD = r"(?:[_-]| (?=(?-i:[A-Z])|bot))?"
_SHORTEST_PART = 3
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
# A word also begins and ends at a capital within an identifier, as in `MyAcmeBotReviewer`.
_WORD_START = r"(?:(?<![A-Za-z0-9])|(?P<joined_before>(?-i:(?<=[a-z])(?=[A-Z]))))"
_WORD_END = r"(?:(?![A-Za-z0-9])|(?P<joined_after>(?-i:(?<=[a-z])(?=[A-Z])|(?=[A-Z][a-z]))))"
_NUMBER = r"(?P<number>(?<=[^\W\d])\d+(?:\.\d+)*)?"
_VARIANT = (
    r"(?:ai|bot|[ -]?\[bot\]|(?:-v?\d+| v\d+| \d+(?=\.\d))(?:\.\d+)*\b"
    r"|-(?:mini|nano|pro|flash|turbo|latest|bot|ai|\d+[a-z])\b| (?-i:Code|Assist|AI|Pro|Flash|Merge)\b)"
)
_ROLE = r"(?: (?:code )?(?:review(?:er)?|bot|ai|agent|arm|analysis|findings?|says|found|warning|error|note|report))*"
_IDENTIFIER_GLUE = re.compile(r"\w[_.]$"), re.compile(r"[_.]\w|[(\[]")


class CodeWords:
    """The code under review. A name that is a word in it says nothing of who wrote a finding."""

    def __init__(self, read: Callable[[], str]) -> None:
        """`read` gives the diff and the stored files, and is called only when a text holds a name or a link."""
        self._read = read
        self._answers: dict[str, bool] = {}

    @cached_property
    def text(self) -> str:
        return self._read()

    def holds(self, name: str) -> bool:
        """As a word, or as a part of an identifier."""
        pattern = _pattern(_tokens(name))
        if pattern not in self._answers:
            uses = re.finditer(pattern, self.text, re.IGNORECASE)
            self._answers[pattern] = any(map(_is_whole_word, uses))
        return self._answers[pattern]


class Names:
    """The names of every arm in a study. Each finding is masked against all of them, so that a mask points to none."""

    def __init__(self, names: frozenset[str]) -> None:
        self.given = names
        self._given_in_lower_case = {name.lower() for name in names}
        whole = {part for name in (*names, *_PRODUCTS) for part in (name, _HUMP.sub(" ", name), *name.split("/"))}
        spellings = {_tokens(name) for name in whole} - {()}
        words = {word for spelling in spellings for word in spelling}
        spellings |= {(word,) for word in words & _MODEL_FAMILIES}
        self._merely_assistants = _ASSISTANTS - words
        spellings |= {(word,) for word in _ASSISTANTS}
        self._maskable = sorted(filter(_is_distinctive, spellings), key=lambda tokens: (-len("".join(tokens)), tokens))
        own_words = {word for name in names for word in _tokens(name)}
        signers = spellings | {(word,) for word in own_words if len(word) > 3 and word.isalpha()}
        self._signer = "|".join(_pattern(tokens) for tokens in sorted(signers, key=lambda t: (-len("".join(t)), t)))
        self._maskable_clues = {max(tokens, key=len) for tokens in self._maskable}
        self._signer_clues = {max(tokens, key=len) for tokens in signers}
        self.site_words = {"".join(tokens) for tokens in self._maskable} - _EVERYDAY - self._merely_assistants

    def unsign(self, paragraph: str) -> str:
        """Without a leading label or a closing signature, even if the name is also a word in the code."""
        if not _holds_any(paragraph, self._signer_clues):
            return paragraph
        if found := self._label.match(paragraph):
            paragraph = paragraph[found.end() :]
        found = self._signature.search(paragraph, max(0, len(paragraph) - 120))
        return paragraph[: found.start()].rstrip() if found else paragraph

    def may_be_in(self, text: str) -> bool:
        return _holds_any(text, self._maskable_clues)

    def mask(self, text: str, code: CodeWords) -> str:
        if not self.may_be_in(text):
            return text
        masked = self._mention.sub(lambda found: self._replacement(found, code), text)
        return re.sub(r"\[name\](?:[ /:_-]\[name\])+", MASK, masked)

    def is_in_folder(self, folder: str, *, everyday_too: bool = True) -> bool:
        """A folder may be named after an arm whose name is too short or too common to be masked in prose."""
        if everyday_too and folder.lower() in self._given_in_lower_case:
            return True
        return any(everyday_too or use[0].lower() not in _EVERYDAY for use in self._uses(folder))

    def mask_file_name(self, name: str) -> str:
        for use in reversed(self._uses(name)):
            if use[0].lower() not in _EVERYDAY:
                name = name[: use.start()] + MASK + name[use.end() :]
        return name

    def _uses(self, part_of_path: str) -> list[re.Match[str]]:
        uses = self._name.finditer(part_of_path) if self.may_be_in(part_of_path) else ()
        return [use for use in uses if _is_whole_word(use) and use[0].lower() not in self._merely_assistants]

    def _replacement(self, found: re.Match[str], code: CodeWords) -> str:
        name = found["name"]
        text, start = found.string, found.start()
        is_joined = found["joined_before"] is not None or found["joined_after"] is not None
        if is_joined or found["number"]:
            # `base64`, `apiV2` and `OpenAIError` are a library's, though the change may not show them.
            if len(name) <= _SHORTEST_PART or name.lower() in _EVERYDAY | self._merely_assistants:
                return found[0]
            # So is `SimpleDateFormat`, whatever an arm is called.
            if is_joined and name.isalpha() and not (_HUMP.search(name) or _is_brand(name) or name.endswith("bot")):
                return found[0]
        elif _is_brand(name) and (
            _SPEAKS.match(text, found.end()) or _INTRODUCES.search(text[max(0, start - 20) : start])
        ):
            return MASK
        if code.holds(name):
            return found[0]
        if code.text:
            return MASK
        if name.lower() in self._merely_assistants:
            return found[0]
        before, after = _IDENTIFIER_GLUE
        is_glued = before.search(text[max(0, start - 2) : start]) or after.match(text, found.end("name"))
        in_identifier = is_joined or is_glued
        is_ordinary = name.isalpha() and (name.lower() in _EVERYDAY or (in_identifier and not _is_brand(name)))
        return found[0] if is_ordinary else MASK

    @cached_property
    def _name(self) -> re.Pattern[str]:
        return re.compile("|".join(map(_pattern, self._maskable)), re.IGNORECASE)

    @cached_property
    def _mention(self) -> re.Pattern[str]:
        names = self._name.pattern
        return re.compile(rf"@?{_WORD_START}(?P<name>{names}){_NUMBER}{_VARIANT}{{0,6}}{_WORD_END}", re.IGNORECASE)

    @cached_property
    def _signed(self) -> str:
        return rf"(?:(?:arm|reviewer|model) )?@?(?:{self._signer})(?:{_VARIANT}|[ /](?:{self._signer})){{0,6}}{_ROLE}"

    @cached_property
    def _label(self) -> re.Pattern[str]:
        name = self._signed
        return re.compile(
            rf"(?:\[{name}(?:[:/ ][\w./-]{{1,40}})?\]:?|\({name}\):?|(?:according to|as) {name},"
            rf"|(?:(?:review|finding|comment|note) )?(?:(?:from|by) )?{name}(?: ?\([\w./-]{{1,40}}\))?"
            rf"(?::|\s?[–—|>]| -| here[,:.]|$))(?:\s+|$)",
            re.IGNORECASE,
        )

    @cached_property
    def _signature(self) -> re.Pattern[str]:
        name = self._signed
        credit = rf"(?:(?:\w+ed|found|written) )?(?:by|with|via|from|using):? {name}"
        return re.compile(
            rf"(?:(?:(?:^|(?<=[.!?]) )(?:-|{credit}$|(?={name}$))|(?:^| )(?:[–—~]|--)) ?(?:{name})?(?<![–—~-])\.?"
            rf"|(?:^|(?<=[.!?]) ){credit}\.|(?:^| )(?:\((?:{credit}|{name})\)|\[(?:{credit}|{name})\])\.?)$",
            re.IGNORECASE,
        )


@lru_cache(maxsize=8)
def names_for(names: frozenset[str]) -> Names:
    """The same object for the same names, so that its patterns are compiled once."""
    return Names(names)


def _holds_any(text: str, clues: set[str]) -> bool:
    """A quick look, which spares most texts the patterns."""
    squeezed = normalize("NFC", text).lower().replace(" ", "").replace("-", "").replace("_", "")
    return any(map(squeezed.__contains__, clues))


def _tokens(name: str) -> tuple[str, ...]:
    return tuple(_TOKEN.findall(normalize("NFC", name).lower()))


def _is_whole_word(use: re.Match[str]) -> bool:
    before, after = use.string[use.start() - 1 : use.start()], use.string[use.end() : use.end() + 2]
    begins_word = not before.isalpha() or (before.islower() and use[0][0].isupper())
    return begins_word and not re.match(r"s[a-z]|[a-rt-z]", after)


def _pattern(tokens: tuple[str, ...]) -> str:
    return _GAP.join(map(_word_pattern, tokens))


def _word_pattern(word: str) -> str:
    letters = list(map(_letter_pattern, word))
    if word.isdigit() or len(word) < 2 * _SHORTEST_PART:
        return "".join(letters)
    start, end = "".join(letters[:_SHORTEST_PART]), "".join(letters[-_SHORTEST_PART:])
    return _GAP_IN_A_WORD.join([start, *letters[_SHORTEST_PART:-_SHORTEST_PART], end])


def _letter_pattern(letter: str) -> str:
    """In either Unicode form. The text is not normalized, because a claim may be about the difference."""
    decomposed = normalize("NFD", letter)
    return letter if decomposed == letter else f"(?:{letter}|{decomposed})"


def _is_distinctive(tokens: tuple[str, ...]) -> bool:
    """`a`, `NA` and `007` are names only where they sign a finding. `o3` always is."""
    name = "".join(tokens)
    return not name.isdigit() and name not in _GRAMMAR and (len(name) > 2 or not name.isalpha())


def _is_brand(name: str) -> bool:
    return name.lower() in _MODEL_FAMILIES or name.lower() in _PRODUCTS
