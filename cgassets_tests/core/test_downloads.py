import gzip
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from cgassets.core.downloads import discarding_refused, local_path
from cgassets.core.errors import InputError
from cgassets.core.files import file_sha256
from cgassets_tests.inputs.references.loopback import reply, serving

PAGE = "\n<!DOCTYPE html>\n<html><body>Please log in</body></html>"


@pytest.fixture
def server():
    with serving(SimpleNamespace(requests=[], files={})) as running:
        yield running


def serve(project, server, name):
    """Point the study at the server for one of its files, and return that file's bytes."""
    url = f"{server.url}/{name}"
    if name == "labels.tsv":
        project.configure(labels=[{"path": url}])
    else:
        project.configure(reference={"kind": "fasta", "cds": url})
    return (project.folder / name).read_bytes()


@pytest.mark.parametrize("name", ["labels.tsv", "cds.fasta"])
@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (lambda _: reply(200, PAGE), "sent a web page"),
        (lambda _: reply(200, ""), "sent an empty file"),
        (lambda good: reply(200, good[:200], missing_bytes=99), "download failed"),
        (lambda good: reply(200, gzip.compress(good)[:-20]), "cannot be read"),
        (lambda _: reply(200, '{"error": "busy"}'), "downloads it again"),
    ],
)
def test_a_bad_download_is_not_kept(project, server, name, bad, message):
    good = serve(project, server, name)
    server.fault = lambda *_: bad(good)
    with pytest.raises(InputError, match=f"(?s)^{server.url}/{name}.*{message}"):
        project.compute(until="cds")
    assert list(project.home.downloads.iterdir()) == []
    server.fault = lambda *_: reply(200, good)
    project.compute(until="cds")
    assert project.values("SELECT count(*) FROM cds") == [[len(project.genes)]]


def test_a_page_that_was_kept_is_replaced_and_the_agent_is_our_own(project, server):
    good, agents = serve(project, server, "labels.tsv"), []

    def send(handler):
        agents.append(handler.headers["User-Agent"].split("/")[0])
        reply(200, good)(handler)

    server.fault = lambda *_: send
    project.compute(until="cohort")
    (copy,) = project.home.downloads.iterdir()
    copy.write_text(PAGE)
    project.configure(negative="TSG").compute(until="cohort")
    assert copy.read_bytes() == good
    assert agents == ["cgassets", "cgassets"]


def test_a_download_with_the_right_hash_stays_though_refused(project, server):
    server.files["/labels.tsv"] = serve(project, server, "labels.tsv")
    source = project.settings["labels"][0] | {"sha256": file_sha256(project.folder / "labels.tsv")}
    with pytest.raises(InputError, match="no gene has the positive label"):
        project.configure(labels=[source], positive="other").compute(until="cohort")
    assert len(list(project.home.downloads.iterdir())) == 1


def test_what_an_error_says_decides_nothing(server, tmp_path):
    server.files["/a.tsv"], url = b"a\tb\n", f"{server.url}/a.tsv"

    def read(fault=None):
        copy = local_path(url, tmp_path)
        with pytest.raises(InputError) if fault else nullcontext(), discarding_refused({copy: url}):
            if fault:
                raise InputError(fault.format(copy))
        return copy.exists()

    local_path(url, tmp_path)  # by a run that was then killed
    assert not read("No file is named here.")
    assert read() and read("{} is named here, but was read before.")
