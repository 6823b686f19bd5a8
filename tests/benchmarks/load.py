"""Many raters at once: python -m tests.benchmarks.load [--raters 200] [--seconds 60]

Each simulated rater signs in and calls the server as the browser does, one rating a second. Meanwhile a lead imports
10,000 findings and reports. Time runs from when a rating is due until it is acknowledged, so waiting counts.
"""

import argparse
import asyncio
import json
import random
import secrets
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from reviewbench.oversight.invitations import invite
from reviewbench.rating.sign_in import authenticate
from reviewbench.store.study_store import Store
from reviewbench.web.sessions import CSRF_HEADER, cookie_name, csrf_token
from tests.benchmarks.studies import write_study_tables
from tests.browser.serving import Server
from tests.rating.simulated import rating_rows
from tests.support import cli

LOW_DECK = 24


class Browser:
    """Speaks bare HTTP, since a client library would use the processor time that is being measured."""

    def __init__(self, server, name):
        token = invite(server.study, name).rpartition("/")[2]
        csrf = csrf_token(server.study, authenticate(server.study, token))
        self.headers = f"host: 127.0.0.1\r\ncookie: {cookie_name(server.study)}={token}\r\n{CSRF_HEADER}: {csrf}\r\n"
        self.port, self.idle, self.cards, self.answered = server.port, [], [], set()

    async def call(self, name, body):
        reader, writer = self.idle.pop() if self.idle else await asyncio.open_connection("127.0.0.1", self.port)
        if reader.at_eof():
            return await self.call(name, body)
        content = json.dumps(body).encode()
        writer.write(
            f"POST /api/{name} HTTP/1.1\r\n{self.headers}content-length: {len(content)}\r\n\r\n".encode() + content
        )
        head = await reader.readuntil(b"\r\n\r\n")
        reply = await reader.readexactly(int(head.partition(b"content-length: ")[2].split()[0]))
        assert head.startswith(b"HTTP/1.1 200"), reply
        self.idle.append((reader, writer))
        return json.loads(reply)

    async def refill(self):
        dealt = await self.call("deck", {"showing": self.cards[0] if self.cards else None, "holding": self.cards})
        self.cards = list(dict.fromkeys(t for t in self.cards[:1] + dealt["order"] if t not in self.answered))

    async def rate(self, start, seconds, waits, acknowledged):
        refilling = None
        for second in range(seconds):
            await asyncio.sleep(max(0, start + second - time.perf_counter()))
            if not self.cards:
                await self.refill()
            answer = {"id": secrets.token_hex(8), "ticket": self.cards.pop(0), "verdict": "unsupported", "seconds": 1}
            self.answered.add(answer["ticket"])
            position = {"showing": self.cards[0] if self.cards else None, "ahead": self.cards[1:6]}
            receipt = await self.call("answers", {"answers": [answer], **position})
            assert not receipt["refused"], receipt
            waits.append(time.perf_counter() - start - second)
            acknowledged.append(answer["id"])
            if len(self.cards) < LOW_DECK and (refilling is None or refilling.done()):
                refilling = asyncio.create_task(self.refill())


async def lead(folder, tables, seconds):
    for arguments in (["import", folder, tables, "--silence", "missing"], ["report", folder]):
        await asyncio.sleep(seconds / 5)
        command = [sys.executable, "-m", "reviewbench", *arguments]
        process = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.DEVNULL)
        assert await process.wait() == 0


async def watch_memory(process, seconds, samples):
    for _ in range(6):
        await asyncio.sleep(seconds / 6)
        samples.append(process.memory_info().rss // 2**20)


async def measure(server, tables, raters, seconds):
    browsers = [Browser(server, f"simulated-{number}") for number in range(raters)]
    dice = random.Random(0)
    for browser in browsers:
        await browser.refill()
        # Real raters do not all run low at the same moment.
        del browser.cards[dice.randint(LOW_DECK, max(LOW_DECK, len(browser.cards))) :]
    waits, acknowledged, memory, process = [], [], [], psutil.Process(server.process.pid)
    start, busy = time.perf_counter(), sum(process.cpu_times()[:2])
    await asyncio.gather(
        *(browser.rate(start + dice.random(), seconds, waits, acknowledged) for browser in browsers),
        lead(server.study.folder, tables, seconds),
        watch_memory(process, seconds, memory),
    )
    stored = [row.submission for row in rating_rows(server.study, current=False)]
    return {
        "acknowledged": len(acknowledged),
        "lost": len(set(acknowledged) - set(stored)),
        "doubled": len(stored) - len(set(acknowledged) & set(stored)),
        **{f"p{rank}_ms": round(1000 * float(np.percentile(waits, rank)), 1) for rank in (50, 95, 99)},
        "server_cpu_ms_per_rating": round(1000 * (sum(process.cpu_times()[:2]) - busy) / len(waits), 2),
        "server_mb": memory,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--raters", type=int, default=200)
    parser.add_argument("--seconds", type=int, default=60)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        study = Store.create(Path(scratch) / "study")
        findings = arguments.raters * (arguments.seconds + 50)
        cli("import", study.folder, write_study_tables(Path(scratch) / "first", findings))
        cli("dedup", study.folder)
        more = write_study_tables(Path(scratch) / "more", 10_000, prefix="more-")
        server = Server(study)
        try:
            print(asyncio.run(measure(server, more, arguments.raters, arguments.seconds)))
        finally:
            server.kill()


if __name__ == "__main__":
    main()
