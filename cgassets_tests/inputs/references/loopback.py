"""A server on 127.0.0.1 that answers as Ensembl's REST service does, from a local genome."""

import json
import re
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from Bio.Seq import reverse_complement, translate

from cgassets.inputs.references.annotation import read_annotation
from cgassets.inputs.references.genome import Genome, read_chromosomes


def feature(versioned, span):
    name, version = versioned.split(".") if versioned.count(".") == 1 else (versioned, None)
    place = {"seq_region_name": span.chrom, "start": span.start + 1, "end": span.stop}
    return {
        "id": name,
        "version": version and int(version),
        "strand": int(f"{span.strand}1"),
        **place,
    }


class Service:
    """`fault(path, body)` may return a function that answers a request in the service's place."""

    def __init__(self, annotation, genome):
        loci = read_annotation(annotation).loci
        transcripts = [transcript for locus in loci for transcript in locus.transcripts]
        coding = Genome(annotation, genome).coding(transcripts)
        self.cds = {
            feature(t.id, t.span)["id"]: (t, c.cds)
            for t, c in zip(transcripts, coding, strict=True)
        }
        self.loci = {locus.id.split(".")[0]: locus for locus in loci}
        self.chromosomes = dict(read_chromosomes(genome, {locus.span.chrom for locus in loci}))
        self.release, self.requests, self.files = 114, [], {}
        self.species, self.assembly = "homo_sapiens", "GRCh38.p14"
        self.dropped_from_batches, self.fault = set(), lambda path, body: None

    def answer(self, path, query, body):
        if path == "/info/data":
            return 200, {"releases": [self.release]}
        if re.match("/(info/assembly|xrefs/symbol|sequence/region)/", path) and (
            path.split("/")[3] != self.species
        ):
            return 400, {"error": "Can not find internal name for species"}
        if path.startswith("/info/assembly/"):
            regions = [
                {"name": name, "length": len(bases)} for name, bases in self.chromosomes.items()
            ]
            return 200, {
                "assembly_name": self.assembly,
                "default_coord_system_version": self.assembly.split(".p")[0],
                "top_level_region": regions,
            }
        if path.startswith("/xrefs/symbol/"):  # a prefix stands in for an alias
            symbol = path.split("/")[-1]
            return 200, [
                {"id": name, "type": "gene"}
                for name, at in self.loci.items()
                if at.symbol.upper().startswith(symbol)
            ]
        if path.startswith("/lookup/id/"):
            gene = self.lookup(name := path.split("/")[-1], query)
            return (200, gene) if gene else (400, {"error": f"ID '{name}' not found"})
        (asked,) = body.values()
        if len(asked) > (1000 if path == "/lookup/id" else 50):
            return 400, {"error": "POST message too large."}
        kept = [name for name in asked if len(asked) == 1 or name not in self.dropped_from_batches]
        if path == "/lookup/id":
            return 200, {name: self.lookup(name, query) if name in kept else None for name in asked}
        records = [
            self.sequence(n, query["type"]) if "ids" in body else self.region(n)
            for n in reversed(kept)
        ]
        return (200, records) if records else (404, {"error": "No results found"})

    def lookup(self, name, query):
        if not (locus := self.loci.get(name)):
            return None
        transcripts = []
        for t in locus.transcripts:
            protein = self.sequence(feature(t.id, t.span)["id"], "protein")
            mane = [{"type": "MANE_Select" if t.mane_select else "MANE_Plus_Clinical"}]
            transcripts.append(
                feature(t.id, t.span)
                | {"biotype": "protein_coding", "is_canonical": int(t.canonical)}
                | {
                    "Translation": {
                        "id": protein["id"],
                        "version": 1,
                        "length": len(protein["seq"]),
                    }
                }
                | ({"MANE": mane} if query.get("mane") else {})
            )
        about = {"display_name": locus.symbol, "biotype": locus.biotype}
        about |= {"object_type": "Gene", "species": locus.other_species or self.species}
        return (
            feature(locus.id, locus.span)
            | about
            | ({"Transcript": transcripts} if query.get("expand") else {})
        )

    def sequence(self, name, kind):
        transcript, cds = self.cds[name]
        if kind == "cds":
            return {
                "query": name,
                "id": name,
                "version": feature(transcript.id, transcript.span)["version"],
                "seq": cds,
            }
        protein = "M" + translate(cds[3 : len(cds) // 3 * 3]).removesuffix("*")
        return {"query": name, "id": name.replace("T0", "P0"), "version": 1, "seq": protein}

    def region(self, name):
        chrom, first, last, strand = re.fullmatch(r"(\w+):(\d+)\.\.(\d+):(-?1)", name).groups()
        bases = self.chromosomes[chrom][int(first) - 1 : int(last)].decode().upper()
        return {
            "query": name,
            "id": f"chromosome:{self.assembly.split('.p')[0]}:{chrom}:{first}:{last}:{strand}",
            "seq": bases if strand == "1" else reverse_complement(bases),
        }


def reply(status, text, headers=(), missing_bytes=0, delay=0):
    def send(handler):
        time.sleep(delay)
        data = text if isinstance(text, bytes) else text.encode()
        handler.send_response(status)
        for name, value in [("Content-Length", len(data) + missing_bytes), *headers]:
            handler.send_header(name, str(value))
        handler.end_headers()
        handler.wfile.write(data)

    return send


@contextmanager
def serving(service):
    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            url, size = urlsplit(self.path), int(self.headers.get("Content-Length", 0))
            body = json.loads(self.rfile.read(size)) if size else None
            service.requests.append((time.monotonic(), url.path, body))
            if url.path in service.files:
                send = reply(200, service.files[url.path])
            elif not (send := service.fault(url.path, body)):
                status, answer = service.answer(url.path, dict(parse_qsl(url.query)), body)
                send = reply(status, json.dumps(answer))
            with suppress(ConnectionError):  # the client gave up on a hang
                send(self)

        do_GET = do_POST = respond

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        service.url = f"http://127.0.0.1:{server.server_port}"
        try:
            yield service
        finally:
            server.shutdown()
