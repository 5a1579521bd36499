import gzip
import hashlib
import threading
import time
from collections import Counter
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from corruptbench.errors import InputError
from corruptbench.io.atomic import file_digest
from corruptbench.io.downloads import Downloader, RemoteFile

CONTENT = bytes(range(256)) * 500
GOOD = gzip.compress(CONTENT)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        behaviour = self.path.split("/")[1]
        self.server.asked[behaviour] += 1
        if behaviour == "flaky":
            behaviour = "good" if self.server.asked["flaky"] == 3 else "busy"
        if behaviour == "limited" and self.server.asked["limited"] == 1:
            self.send_response(429)
            self.send_header("Retry-After", self.server.retry_after)
            self.end_headers()
            return
        body = {
            "decoded": CONTENT,
            "decoded-labelled": CONTENT,
            "twice-labelled": gzip.compress(GOOD),
            "html": b"<!DOCTYPE html><title>Sign in</title>",
            "lfs": b"version https://git-lfs.github.com/spec/v1\n",
            "other": gzip.compress(b"another data set"),
            "short": GOOD[:200],
        }.get(behaviour, GOOD)
        self.send_response({"forbidden": 403, "busy": 503}.get(behaviour, 200))
        self.send_header("Content-Length", len(body))
        if behaviour.endswith("labelled"):
            self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        self.wfile.write(body[:200] if behaviour in ("cut", "stall") else body)
        if behaviour == "stall":
            self.server.closing.wait(10)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.delenv("CORRUPTBENCH_MIRROR")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.closing = Counter(), threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.closing.set()
        server.shutdown()


@pytest.fixture
def fetch(server, home):
    def fetch(*behaviours, terms=None, **options):
        addresses = tuple(f"{server.url}/{name}/set/a.gz" for name in behaviours)
        file = RemoteFile(
            "set", "a.gz", hashlib.sha256(CONTENT).hexdigest(), addresses, terms=terms
        )
        timeout = 0.2 if "stall" in behaviours else 10
        return Downloader(home, timeout_seconds=timeout, pause_seconds=0, **options).fetch(file)

    return fetch


@pytest.mark.parametrize("behaviour", ["good", "labelled", "flaky"])
def test_a_good_file_is_kept_and_not_fetched_again(fetch, server, behaviour):
    assert fetch(behaviour).read_bytes() == GOOD
    server.asked.clear()
    assert fetch(behaviour).read_bytes() == GOOD
    assert not server.asked


@pytest.mark.parametrize(
    ("behaviour", "cause", "attempts"),
    [
        ("html", "a web page", 1),
        ("lfs", "Git LFS pointer", 1),
        ("other", "other data", 1),
        ("short", "cut off or not an archive", 1),
        ("cut", "the transfer was cut off", 3),
        ("forbidden", "HTTP 403", 1),
        ("busy", "HTTP 503", 3),
        ("stall", "no answer for 0.2 s", 3),
    ],
)
def test_a_bad_source_is_named_and_leaves_nothing(fetch, server, home, behaviour, cause, attempts):
    with pytest.raises(InputError, match=f"(?s){cause}.*corruptbench download set --from"):
        fetch(behaviour)
    assert server.asked[behaviour] == attempts
    assert list((home / "set").iterdir()) == []


@pytest.mark.parametrize("behaviour", ["decoded", "decoded-labelled", "twice-labelled"])
def test_a_server_may_unpack_a_gz_or_pack_it_again(fetch, behaviour):
    assert gzip.decompress(fetch(behaviour).read_bytes()) == CONTENT


@pytest.mark.parametrize(
    ("header", "seconds"), [("7", 7), (30, 30), (-30, 0), ("soon", 0), ("-1", 0), ("", 0)]
)
def test_retry_after_is_honoured(fetch, server, monkeypatch, header, seconds):
    pauses = []
    monkeypatch.setattr("corruptbench.io.downloads.time.sleep", pauses.append)
    is_date = isinstance(header, int)
    server.retry_after = formatdate(time.time() + header, usegmt=True) if is_date else header
    assert fetch("limited").read_bytes() == GOOD
    assert pauses == [pytest.approx(seconds, abs=5 * is_date)]


def test_a_long_wait_is_named_and_not_cut_short(fetch, server):
    server.retry_after = "3600"
    with pytest.raises(InputError, match="asks for a wait of 3,600 s"):
        fetch("limited")
    assert server.asked["limited"] == 1


def test_a_plain_file_is_verified_by_its_bytes(server, home):
    def fetch(behaviour):
        address, sha256 = f"{server.url}/{behaviour}/a.png", hashlib.sha256(CONTENT).hexdigest()
        file = RemoteFile(behaviour, "a.png", sha256, (address,), file_digest, is_dataset=False)
        return Downloader(home).fetch(file)

    assert fetch("decoded").read_bytes() == fetch("labelled").read_bytes() == CONTENT
    with pytest.raises(
        InputError, match=r"(?s)other data.*a.png with `\w+ download CONFIG"
    ) as error:
        fetch("other")
    assert "data set" not in str(error.value)


def test_each_address_is_tried_in_turn(fetch, server):
    assert fetch("forbidden", "html", "good", "other").read_bytes() == GOOD
    assert list(server.asked) == ["forbidden", "html", "good"]


def test_a_mirror_is_the_only_source(fetch, server, monkeypatch, tmp_path):
    monkeypatch.setenv("CORRUPTBENCH_MIRROR", str(tmp_path))
    with pytest.raises(InputError, match="no such file"):
        fetch("good")
    monkeypatch.setenv("CORRUPTBENCH_MIRROR", f"{server.url}/labelled/")
    assert fetch("good", terms="No licence.").read_bytes() == GOOD
    assert list(server.asked) == ["labelled"]


def test_terms_come_before_any_request(fetch, server):
    with pytest.raises(InputError, match=r"No licence.*--accept-terms"):
        fetch("good", terms="No licence.")
    assert not server.asked
    assert fetch("good", terms="No licence.", accept_terms=True).read_bytes() == GOOD


def test_a_local_copy_may_be_another_gzip_stream(fetch, server, tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(CONTENT, compresslevel=1))
    assert gzip.decompress(fetch("good", local_copy=tmp_path).read_bytes()) == CONTENT
    assert not server.asked


def test_a_damaged_copy_is_fetched_again(fetch):
    fetch("good").write_bytes(GOOD[:-9])
    assert fetch("good").read_bytes() == GOOD
