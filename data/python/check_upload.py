"""Prints, as JSON, what PyPI would refuse in the metadata of a wheel or an sdist."""

import contextlib
import email.utils
import glob
import json
import logging
import sys
import tarfile
import zipfile
from collections.abc import Iterator
from typing import Any

import email_validator
import packaging.metadata
import packaging.requirements
import rfc3986.exceptions
import rfc3986.validators
import trove_classifiers
import twine.commands.check
import twine.exceptions


def read_metadata(file: str) -> bytes:
    if file.endswith(".whl"):
        with zipfile.ZipFile(file) as wheel:
            paths = [name.split("/") for name in wheel.namelist()]
            folder = next(p[0] for p in paths if p[0].endswith(".dist-info"))
            return wheel.read(f"{folder}/METADATA")
    with tarfile.open(file) as sdist:
        name = next(n for n in sdist.getnames() if n.split("/")[1:] == ["PKG-INFO"])
        content = sdist.extractfile(name)
        return content.read() if content else b""


def format_faults(text: bytes) -> Iterator[str]:
    raw, unparsed = packaging.metadata.parse_email(text)
    for field in unparsed:
        # A field that no standard names never reaches PyPI, since twine does not send it.
        if field in ("project-url", "description"):
            yield f"{field}: a label comes twice, or the text is not UTF-8"
    # setuptools wrote License-File before its metadata version had it, and twine leaves it out.
    if raw.get("metadata_version", "") < "2.4":
        raw.pop("license_files", None)
    try:
        packaging.metadata.Metadata.from_raw(raw)
    except packaging.metadata.ExceptionGroup as group:
        yield from map(str, group.exceptions)


def classifier_faults(raw: Any) -> Iterator[str]:
    for classifier in raw.get("classifiers", []):
        if classifier in trove_classifiers.deprecated_classifiers:
            yield f"the classifier {classifier!r} is deprecated"
        elif classifier not in trove_classifiers.classifiers:
            yield f"there is no classifier {classifier!r}"


def address_faults(raw: Any) -> Iterator[str]:
    for field in ("author_email", "maintainer_email"):
        for _, address in email.utils.getaddresses([raw[field]] if raw.get(field) else []):
            try:
                email_validator.validate_email(address, check_deliverability=False)
            except email_validator.EmailNotValidError as error:
                yield f"{field.replace('_', '-')} {raw[field]!r}: {error}"

    validator = rfc3986.validators.Validator().allow_schemes("http", "https")
    validator.require_presence_of("scheme", "host").check_validity_of("scheme", "host", "port")
    urls = [raw.get("home_page"), raw.get("download_url"), *raw.get("project_urls", {}).values()]
    for url in filter(None, urls):
        try:
            validator.validate(rfc3986.uri_reference(url).normalize())
        except rfc3986.exceptions.ValidationError:
            yield f"{url!r} is not an http or https URL"


def distribution_faults(raw: Any) -> Iterator[str]:
    for field in ("provides_dist", "obsoletes_dist"):
        for value in raw.get(field, []):
            try:
                packaging.requirements.Requirement(value)
            except packaging.requirements.InvalidRequirement:
                yield f"{field.replace('_', '-')} {value!r} is not a name with versions"


class Collector(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.errors: list[str] = []
        self.warnings: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        messages = self.errors if record.levelno >= logging.ERROR else self.warnings
        messages.append(" ".join(record.getMessage().split()))


def main(file: str) -> None:
    text = read_metadata(file)
    raw, _ = packaging.metadata.parse_email(text)
    refusals = list(format_faults(text))
    for check in (classifier_faults, address_faults, distribution_faults):
        refusals += check(raw)

    # This is `twine check --strict`, whose errors and warnings are told apart by their level.
    said = Collector()
    logging.getLogger("twine").addHandler(said)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            twine.commands.check.check([glob.escape(file)], strict=True)
    except twine.exceptions.InvalidDistribution as error:
        refusals = refusals or [str(error)]
    print(json.dumps({"refusals": refusals + said.errors, "remarks": said.warnings}))


if __name__ == "__main__":
    main(*sys.argv[1:])
