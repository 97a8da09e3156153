"""Reads the revisions of a MediaWiki export, of any schema, as they stand in the file."""

import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from lxml import etree

from vandalwatch.domain.edits import MAX_TEXT_BYTES, NOTHING_HIDDEN, Edit, Hidden
from vandalwatch.domain.errors import InvalidInputError
from vandalwatch.ingestion.files.compression import DAMAGE, describe_damage
from vandalwatch.ingestion.files.spellings import parse_time
from vandalwatch.ingestion.wikis import namespace_of_title, wiki_of_language, wiki_of_url

_CHUNK_BYTES = 2**18
MAX_ELEMENT_BYTES = 8 * MAX_TEXT_BYTES  # A text at the limit, however much of it is escaped.
# Uploads and log items are asked for only so that they can be dropped from memory.
_ELEMENTS = [f"{{*}}{name}" for name in ("mediawiki", "siteinfo", "page", "revision", "upload", "logitem")]
_BASE36_SHA1 = re.compile(r"[0-9a-z]{31}")
_MALFORMED = "the XML is malformed"

Element = etree._Element


@dataclass(frozen=True, slots=True)
class Exported:
    """A revision whose `old_text` is yet to be found. `sha1` is the export's own, for a stub's sake."""

    edit: Edit
    sha1: bytes | None
    report: Callable[[str], None]  # Names the file and the line.
    after_gap: bool  # The page's revision before it in the file could not be read.
    hidden: Hidden = NOTHING_HIDDEN
    part: int = 0  # Between two parts of a source, a page may have revisions that are in neither.
    main_page: str = ""


@dataclass
class _Site:
    wiki: str | None
    lang: str | None
    namespaces: dict[str, int] = field(default_factory=dict)
    main_page: str = ""


def read_export(
    stream: io.BufferedReader, report: Callable[[str], None], wiki: str | None = None
) -> Iterator[Exported]:
    """A bad revision is reported and skipped. Bad XML ends the file with an error."""
    site = None
    broken_page = None  # The page of the last revision, if that could not be read.
    for event, element in _events(stream):
        name, parent = _name(element), element.getparent()
        if site is None:
            site = _open_site(element, wiki)
        elif event == "start":
            if name == "page" and _name(parent) == "page":
                raise InvalidInputError(f"line {element.sourceline}: a <page> opens inside another <page>")
        elif parent is not None:
            if name == "siteinfo" and parent.getparent() is None:
                _read_siteinfo(element, site)
            elif name == "revision" and _name(parent) == "page":
                exported = _read_revision(element, parent, site, report, after_gap=parent is broken_page)
                broken_page = None if exported else parent
                if exported:
                    yield exported
            element.clear()
            parent.remove(element)
    if site is None:
        raise InvalidInputError("line 1: not a MediaWiki export, as it has no <mediawiki> element")


def _events(stream: io.BufferedReader) -> Iterator[tuple[str, Element]]:
    parser = etree.XMLPullParser(
        ("start", "end"),
        tag=_ELEMENTS,
        huge_tree=True,
        resolve_entities="internal",
        remove_comments=True,
        remove_pis=True,
    )
    line, unbroken_bytes, last_chunk = 1, 0, b""
    while True:
        failure = None
        try:
            if not (chunk := stream.read1(_CHUNK_BYTES)):
                break
            unbroken_bytes, last_chunk = unbroken_bytes + len(chunk), chunk
            parser.feed(chunk)
        except etree.XMLSyntaxError as error:
            failure = _describe(error, _MALFORMED)
        except DAMAGE as error:
            failure = f"after line {line}: {describe_damage(error)}"
        # What was whole before a failure is still handed on.
        for event, element in parser.read_events():
            line, unbroken_bytes = element.sourceline or line, 0
            yield event, element
        if unbroken_bytes > MAX_ELEMENT_BYTES:
            failure = (
                f"after line {line}: an element is larger than the limit of {MAX_ELEMENT_BYTES >> 20} MiB"
            )
        if failure:
            raise InvalidInputError(failure)
    try:
        # Closing ends the elements that are still open, half read as they are, so its events are left.
        parser.close()
    except etree.XMLSyntaxError as error:
        cause = _MALFORMED if b"</mediawiki>" in last_chunk else "the export is cut off"
        raise InvalidInputError(_describe(error, cause)) from error


def _describe(error: etree.XMLSyntaxError, cause: str) -> str:
    return f"line {error.lineno}: {cause} ({error.msg.partition(', line')[0].strip()})"


def _name(element: Element | None) -> str:
    return "" if element is None else str(element.tag).rpartition("}")[2]


def _open_site(root: Element, wiki: str | None) -> _Site:
    if _name(root) != "mediawiki":
        raise InvalidInputError(f"line {root.sourceline}: not a MediaWiki export, whose root is <mediawiki>")
    if root.getroottree().docinfo.doctype:
        raise InvalidInputError(
            f"line {root.sourceline}: a DOCTYPE precedes <mediawiki>, and no export has one"
        )
    lang = root.get("{http://www.w3.org/XML/1998/namespace}lang")
    return _Site(wiki or (lang and wiki_of_language(lang)), lang)


def _read_siteinfo(siteinfo: Element, site: _Site) -> None:
    dbname, base = (siteinfo.findtext(f"{{*}}{name}", "").strip() for name in ("dbname", "base"))
    site.wiki, site.main_page = dbname or wiki_of_url(base) or site.wiki, base
    for namespace in siteinfo.iterfind("{*}namespaces/{*}namespace"):
        key = namespace.get("key", "")
        if namespace.text and key.isdecimal():
            site.namespaces[namespace.text.lower()] = int(key)


def _read_revision(
    revision: Element, page: Element, site: _Site, report: Callable[[str], None], after_gap: bool
) -> Exported | None:
    line = revision.sourceline

    def report_here(cause: str) -> None:
        report(f"line {line}: {cause}")

    if not site.wiki:
        raise InvalidInputError(f"line {line}: the export does not say which wiki it is from; pass --wiki")
    parts, page_parts = _visible_parts(revision), _visible_parts(page)
    author = _visible_parts(parts["contributor"]) if "contributor" in parts else {}
    try:
        title, namespace = _required(page_parts, "title"), _number(page_parts, "ns")
        edit = Edit(
            wiki=site.wiki,
            rev_id=_number(parts, "id") or 0,
            title=title,
            user=_text(author, "username") or _text(author, "ip"),
            timestamp=parse_time(_required(parts, "timestamp")),
            new_text=_wikitext(parts.get("text")),
            comment=_text(parts, "comment"),
            parent_id=_number(parts, "parentid"),
            page_id=_number(page_parts, "id"),
            namespace=namespace_of_title(title, site.namespaces) if namespace is None else namespace,
            lang=site.lang,
        )
    except ValueError as error:
        report_here(str(error))
        return None
    # A hidden text matches nothing, even if its hash was left in.
    sha1 = parts["text"].get("sha1") or _text(parts, "sha1") if "text" in parts else None
    digest = int(sha1, 36).to_bytes(21)[1:] if sha1 and _BASE36_SHA1.fullmatch(sha1) else None
    deleted = {_name(child) for child in revision if child.get("deleted") is not None}
    hidden = Hidden(text="text" in deleted, user="contributor" in deleted, comment="comment" in deleted)
    return Exported(edit, digest, report_here, after_gap, hidden, main_page=site.main_page)


def _visible_parts(element: Element) -> dict[str, Element]:
    """Direct children only: `id` and `text` occur deeper down too, with other meanings."""
    return {_name(child): child for child in element if child.get("deleted") is None}


def _text(parts: dict[str, Element], name: str) -> str | None:
    return (parts[name].text or "").strip() or None if name in parts else None


def _required(parts: dict[str, Element], name: str) -> str:
    text = _text(parts, name)
    if text is None:
        raise ValueError(f"the revision has no <{name}>")
    return text


def _number(parts: dict[str, Element], name: str) -> int | None:
    text = _text(parts, name)
    if text is not None and not text.removeprefix("-").isdecimal():
        raise ValueError(f"<{name}> is {text[:60]!r}, not a whole number")
    return None if text is None else int(text)


def _wikitext(text: Element | None) -> str | None:
    """An empty element is a blank page only if it claims no bytes; else it is a stub or failed to load."""
    if text is None:
        return None
    if len(text):
        raise ValueError(f"<text> holds the element <{_name(text[0])}>, but wikitext must be escaped in XML")
    is_blank = text.get("bytes", "0") == "0" and (text.get("bytes") or not text.get("id"))
    return text.text or ("" if is_blank else None)
