"""Ask pip for its settings, and what it finds in requirement files.

ask_pip.py FOLDER [FILE]   prints JSON, as tools/pip.hpp describes it; `null` where there is no pip

Relative paths in FILE start at FOLDER. pip has no command that says what it read, so this calls
the functions that `pip install` has used since version 20.2. It runs on Python 3.6 and later.
"""

import glob
import importlib
import importlib.util
import json
import os
import sys
import sysconfig
from typing import Any, Dict, List  # noqa: UP035
from urllib.parse import urlsplit

Table = Dict[str, Any]  # noqa: UP006
Texts = List[str]  # noqa: UP006

# An answer that rests on one of these is of no use in another folder.
relative_paths: Texts = []


def find_pip() -> bool:
    if importlib.util.find_spec("pip") is None:
        bundled = sysconfig.get_path("stdlib") + "/ensurepip/_bundled"
        for folder in (sysconfig.get_config_var("WHEEL_PKG_DIR") or bundled, bundled):
            sys.path += glob.glob(glob.escape(folder) + "/pip-*.whl")
    return importlib.util.find_spec("pip") is not None


def pip(module: str) -> Any:
    return importlib.import_module("pip._internal." + module)


def location(text: str, folder: str) -> str:
    """A URL of another machine as it is, and anything else as an absolute path."""
    if text.startswith("file:"):
        return str(pip("utils.urls").url_to_path(text.partition("#")[0]))
    if urlsplit(text).netloc:
        return text
    path = os.path.expanduser(text)
    if not os.path.isabs(path):
        relative_paths.append(path)
    return os.path.abspath(path if os.path.exists(path) else os.path.join(folder, path))


def read_settings(folder: str) -> Table:
    configuration = pip("configuration").Configuration(isolated=False)
    configuration.load()

    def text(*names: str) -> str:
        for section in (":env:", "install", "global"):
            for name in names:
                try:
                    value = configuration.get_value(section + "." + name)
                except pip("exceptions").ConfigurationError:
                    continue
                if value:
                    return str(value)
        return ""

    def flag(name: str) -> bool:
        return bool(pip("utils.misc").strtobool(text(name) or "no"))

    def locations(name: str) -> Texts:
        return [location(word, folder) for word in text(name).split()]

    return {
        "index": text("index-url", "pypi-url"),
        "extra_indexes": text("extra-index-url").split(),
        "no_index": flag("no-index"),
        "find_links": locations("find-links"),
        "trusted_hosts": text("trusted-host").split(),
        "prereleases": flag("pre"),
        "cert": text("cert") and location(text("cert"), folder),
        "client_cert": text("client-cert") and location(text("client-cert"), folder),
        "proxy": text("proxy"),
        "constraints": locations("constraint"),
    }


def describe(parsed: Any, folder: str) -> Table:
    requirement = pip("req.constructors").install_req_from_parsed_requirement(parsed)
    link = requirement.link
    return {
        "is_constraint": parsed.constraint,
        "has_hashes": bool(requirement.hash_options),
        "name": requirement.name or "",
        "extras": sorted(requirement.extras),
        "marker": str(requirement.markers or ""),
        "location": location(link.url, folder) if link else "",
    }


def read_files(answer: Table, folder: str, wanted: Texts) -> None:
    settings, reader = answer["settings"], pip("req.req_file")
    command = pip("commands").create_command("install")
    options = command.parse_args([])[0]
    options.find_links = list(settings["find_links"])
    options.cache_dir, options.no_input = None, True
    session = command._build_session(options)
    finder = command._build_package_finder(options, session)
    get_content, get_parser = reader.get_file_content, reader.get_line_parser
    lines = answer["constraint_lines"]

    def noting_content(url: str, *arguments: Any, **named: Any) -> Any:
        answer["files"].append(location(url, folder))
        return get_content(url, *arguments, **named)

    def noting_parser(*arguments: Any) -> Any:
        def parse(line: str) -> Any:
            words, given = get_parser(*arguments)(line)
            if not given.requirements and not given.constraints:
                lines.append({"text": line, "is_option": not words and not given.editables})
                sources = (given.index_url, given.extra_index_urls, given.find_links)
                lines[-1]["names_source"] = any(sources)
            if given.index_url:
                answer["files_name_index"] = True
            settings["trusted_hosts"] += given.trusted_hosts or []
            settings["prereleases"] |= bool(given.pre)
            return words, given

        return parse

    def read(file: str, constraint: bool) -> None:
        # Each requirement is given out before the next line is read.
        for parsed in reader.parse_requirements(file, session, finder, options, constraint):
            lines[-1].update(describe(parsed, folder))

    reader.get_file_content, reader.get_line_parser = noting_content, noting_parser
    os.chdir(folder)
    for file in settings["constraints"]:
        read(file, True)
    lines = answer["lines"]
    for file in wanted:
        read(file, False)

    urls = list(finder.index_urls)
    settings["no_index"] = bool(getattr(finder.search_scope, "no_index", False) or not urls)
    if urls and (settings["index"] or answer["files_name_index"]):
        settings["index"] = urls[0]
    settings["extra_indexes"] = urls[1:]
    settings["find_links"] = [location(link, folder) for link in finder.find_links]


def own_files(folder: str) -> Texts:
    """pip itself, and every place where it looks for a configuration file."""
    code = pip("configuration")
    places = code.Configuration(isolated=False).iter_config_files()
    files = [location(file, folder) for _, group in places for file in group]
    return [code.__file__, *(file for file in files if file != os.devnull)]


def ask(folder: str, wanted: Texts) -> Table:
    found = {path: os.path.exists(path) for path in own_files(folder)}
    settings = read_settings(folder)
    answer: Table = {"settings": settings, "files_name_index": False}
    answer.update(files=[], lines=[], constraint_lines=[])
    if wanted or settings["constraints"]:
        read_files(answer, folder, wanted)
    # pip passes over a folder that is missing, but uv fails on it.
    links = settings["find_links"]
    found.update({link: os.path.exists(link) for link in links if "://" not in link})
    settings["find_links"] = [link for link in links if "://" in link or found[link]]
    indexes = [] if settings["no_index"] else [settings["index"], *settings["extra_indexes"]]
    sources = links + [location(index, folder) for index in indexes if index]
    answer["local_sources"] = [source for source in sources if "://" not in source]
    if not answer["files"] and not relative_paths and os.path.exists(pip("configuration").__file__):
        answer["grounds"] = {"python": sys.executable, "found": found}
    return answer


def main() -> None:
    output, sys.stdout = sys.stdout, sys.stderr
    if not find_pip():
        json.dump(None, output)
        return
    refusals = (pip("exceptions").PipError, OSError, ValueError, RecursionError)
    try:
        answer = ask(os.path.abspath(sys.argv[1]), sys.argv[2:])
    except refusals as error:
        answer = {"error": str(error)}
    json.dump(answer, output)


if __name__ == "__main__":
    main()
