"""Confluence's storage format as Markdown.

Nothing is fetched: a macro that shows other pages or issues could bring in text that is closed to the reader.
"""

import html
import re

from bs4 import Tag

from redisnav.sources.confluence.links import Located, SpaceMap
from redisnav.text.markdown.from_html import HtmlConverter, block
from redisnav.text.markdown.html_tree import attribute

_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)
_PANELS = {"info": "Info", "note": "Note", "tip": "Tip", "warning": "Warning", "panel": ""}
_INCLUDES = {"include", "excerpt-include", "multiexcerpt-include"}
_SHOWN_PARAMETERS = ("title", "text", "body", "key", "jqlQuery", "url")
_WITHOUT_SECTIONS = {"_inline", "_noformat", "blockquote", "li", "ac:task", "ac:adf-node"}


def storage_to_markdown(storage: str, page: Located, space: SpaceMap) -> str:
    # Code is held in CDATA, which HTML does not have.
    return _StorageConverter(page, space).to_markdown(_CDATA.sub(lambda data: html.escape(data[1]), storage))


class _StorageConverter(HtmlConverter):
    def __init__(self, page: Located, space: SpaceMap) -> None:
        super().__init__(page.url)
        self._page = page
        self._space = space

    def anchor(self, heading: Tag, parent_tags: set[str]) -> str:
        in_panel = any(attribute(parent, "ac:name") in _PANELS for parent in heading.parents)
        words = "".join(string for string in heading.strings if not string.find_parent(["ac:parameter", "ac:macro"]))
        if in_panel or not words.strip() or not parent_tags.isdisjoint(_WITHOUT_SECTIONS):
            return ""
        return re.sub(r"[{}\\]", "", self._space.anchor(self._page.title, words))[:200]

    def convert_pre(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """Fence the converted content, and not the raw text, since the editor allows macros and links in it."""
        return self.code_block(text, "", parent_tags)

    def convert_ac_structured_macro(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        name, parameters = attribute(el, "ac:name"), _parameters(el)
        if name in _INCLUDES:
            resource = el.find(["ri:page", "ri:blog-post"])
            label, href = self._resource(resource) if resource else (parameters.get("", ""), "")
            return f" (Includes {self.link(self.literal(label, parent_tags), href, parent_tags)}) {text}"
        shown = [parameters[key] for key in _SHOWN_PARAMETERS if parameters.get(key)]
        if name in _PANELS:
            return self._panel(": ".join(filter(None, [_PANELS[name], *shown])), el, text, parent_tags)
        if text.strip():
            return self.as_block(el, self._titled(" ".join(shown), text, parent_tags), parent_tags)
        files = [
            self.link(self.literal(label, parent_tags), href, parent_tags)
            for label, href in map(self._resource, el.find_all(["ri:attachment", "ri:url"]))
        ]
        words = " ".join([*(self.literal(value, parent_tags) for value in shown), *files])
        return f" {words} " if words else ""

    convert_ac_macro = convert_ac_structured_macro

    def convert_ac_plain_text_body(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if el.find_previous_sibling(el.name):  # a macro has one body; reading its parameters for each would be slow
            return self.code_block(el.get_text(), "", parent_tags)
        parameters = _parameters(el.parent)
        return self.code_block(el.get_text(), parameters.get("language") or parameters.get("", ""), parent_tags)

    def convert_ac_link(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        resource = el.find(re.compile("^ri:"), recursive=False)
        anchor = attribute(el, "ac:anchor")
        label, href = self._resource(resource) if resource else (anchor or self._page.title, self._page.url)
        if anchor and href:
            href += f"#{self._space.anchor(label if resource else self._page.title, anchor)}"
        return self.link(text.strip(" ") or self.literal(label, parent_tags), href, parent_tags)

    def convert_ac_image(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        resource = el.find(["ri:attachment", "ri:url"], recursive=False)
        name, source = self._resource(resource) if resource else ("", "")
        return self.image(attribute(el, "ac:alt") or attribute(el, "ac:title") or name, source, parent_tags) + text

    def convert_ac_task(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        status = el.find("ac:task-status", recursive=False)
        is_done = status is not None and status.get_text().strip() == "complete"
        return self.list_item("-", text, parent_tags, box="[x] " if is_done else "[ ] ")

    def convert_ac_emoticon(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        name = attribute(el, "ac:name")
        shown = attribute(el, "ac:emoji-fallback") or attribute(el, "ac:emoji-shortname") or (name and f":{name}:")
        return self.literal(shown, parent_tags) + text

    def convert_time(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return text or self.literal(attribute(el, "datetime"), parent_tags)

    def convert_ac_adf_node(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if attribute(el, "type") != "panel":
            return self.as_block(el, text, parent_tags)
        kind = el.find("ac:adf-attribute", attrs={"key": "panel-type"}, recursive=False)
        return self._panel(kind.get_text().strip().capitalize() if kind else "", el, text, parent_tags)

    def convert_ac_adf_fallback(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """Drop the fallback, which repeats the node before it for older editors, unless that node has no content."""
        node = el.find_previous_sibling(True)
        return "" if node and node.find("ac:adf-content") else text

    convert_ac_parameter = convert_ac_default_parameter = convert_ac_adf_attribute = HtmlConverter.unseen
    convert_ac_placeholder = convert_ac_task_id = convert_ac_task_uuid = convert_ac_task_status = HtmlConverter.unseen
    convert_ac_task_list = convert_ac_layout_cell = convert_ac_caption = HtmlConverter.as_block

    def _panel(self, title: str, el: Tag, text: str, parent_tags: set[str]) -> str:
        return self.convert_blockquote(el, self._titled(title, text, parent_tags), parent_tags)

    def _titled(self, title: str, text: str, parent_tags: set[str]) -> str:
        return f"**{self.literal(title, parent_tags | {'_inline'})}**{block(text)}" if title else text

    def _resource(self, resource: Tag) -> tuple[str, str]:
        """What a `ri:` element is called, and its address."""
        title, space = attribute(resource, "ri:content-title"), attribute(resource, "ri:space-key")
        match resource.name:
            case "ri:page" | "ri:blog-post":
                return title, self._space.page_url(title, space)
            case "ri:space":
                return space, self._space.space_url(space)
            case "ri:content-entity":
                return "", self._space.content_url(attribute(resource, "ri:content-id"))
            case "ri:attachment":
                name, owner = attribute(resource, "ri:filename"), resource.find(re.compile("^ri:"))
                url = self._resource(owner)[1] if owner else self._space.attachment_url(self._page.content_id, name)
                return name, url
            case "ri:user":
                return f"@{attribute(resource, 'ri:username') or 'user'}", ""
            case _:
                value = attribute(resource, "ri:value")
                return value or attribute(resource, "ri:parameter"), value


def _parameters(macro: Tag | None) -> dict[str, str]:
    found = macro.find_all(["ac:parameter", "ac:default-parameter"], recursive=False) if macro else []
    return {attribute(parameter, "ac:name"): parameter.get_text().strip() for parameter in found}
