"""Serves OAI-PMH with oai-repo on a loopback port, and prints the identifiers that Sickle gets from it."""

import json
import sys
import threading
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import oai_repo
from lxml import etree
from sickle import Sickle

DC = "http://purl.org/dc/elements/1.1/"
OAI_DC = "http://www.openarchives.org/OAI/2.0/oai_dc/"
IDENTIFIERS = [f"oai:s.example:works/{number}" for number in range(253)]


def set_of(identifier: str) -> str:
    return "odd" if int(identifier[-1]) % 2 else "even"


class Works(oai_repo.DataInterface):  # type: ignore[misc]
    limit = 40

    def get_identify(self) -> Any:
        return oai_repo.Identify(
            repository_name="Practice repository",
            base_url="http://s.example/oai",
            admin_email=["desk@s.example"],
            earliest_datestamp="2020-01-01",
            deleted_record="no",
            granularity="YYYY-MM-DD",
        )

    def is_valid_identifier(self, identifier: str) -> bool:
        return identifier in IDENTIFIERS

    def get_metadata_formats(self, identifier: str | None = None) -> list[Any]:
        return [oai_repo.MetadataFormat("oai_dc", "http://www.openarchives.org/OAI/2.0/oai_dc.xsd", OAI_DC)]

    def get_record_header(self, identifier: str) -> Any:
        return oai_repo.RecordHeader(identifier=identifier, datestamp="2020-01-01", setspecs=[set_of(identifier)])

    def get_record_metadata(self, identifier: str, metadataprefix: str) -> Any:
        record = etree.Element(f"{{{OAI_DC}}}dc", nsmap={"oai_dc": OAI_DC, "dc": DC})
        etree.SubElement(record, f"{{{DC}}}identifier").text = "http://s.example/" + identifier.split(":")[2]
        return record

    def get_record_abouts(self, identifier: str) -> list[Any]:
        return []

    def list_set_specs(self, identifier: str | None = None, cursor: int = 0) -> tuple[list[str], None, None]:
        return ["even", "odd"], None, None

    def get_set(self, setspec: str) -> Any:
        return oai_repo.Set(spec=setspec, name=setspec.title(), description=[])

    def list_identifiers(
        self,
        metadataprefix: str,
        filter_from: datetime | None = None,
        filter_until: datetime | None = None,
        filter_set: str | None = None,
        cursor: int = 0,
    ) -> tuple[list[str], int, None]:
        is_in_time = filter_from is None or filter_from.year <= 2020
        chosen = [name for name in IDENTIFIERS if is_in_time and filter_set in (None, set_of(name))]
        return chosen[cursor : cursor + self.limit], len(chosen), None


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        body = bytes(oai_repo.OAIRepository(Works()).process(dict(parse_qsl(urlsplit(self.path).query))))
        self.send_response(200 if self.path.startswith("/oai") else 404)
        self.send_header("Content-Type", "text/xml")
        self.end_headers()
        self.wfile.write(body)


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
sickle = Sickle(f"http://127.0.0.1:{server.server_port}/oai")
whole = [record.header.identifier for record in sickle.ListRecords(metadataPrefix="oai_dc")]
odd = [record.header.identifier for record in sickle.ListRecords(metadataPrefix="oai_dc", set="odd")]
print(json.dumps({"port": server.server_port, "whole": whole, "odd": odd}), flush=True)
sys.stdin.read()
