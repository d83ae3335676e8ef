"""Pages that try the explorer, and a reader's hands on it."""

from itertools import count
from urllib.parse import urlencode

from playwright.sync_api import expect

from redisnav import Access, Command, Page

TOKEN = "finance-token-0123456789"
SETTINGS = {
    "auth": {"tokens": [{"token": TOKEN, "user": "accountant", "groups": ["finance"]}]},
    "server": {"allow_anonymous": True},
    "sources": {"wiki": {"show_denied": True}},
}
MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"
SHELL_TRAP = "it's $(touch trapped) `touch trapped` \"; touch trapped; '; touch trapped # \\' !! é"
HOSTILE_COMMAND = "TRAP'$(>TRAPPED)<B>"
HOSTILE = Page(
    path="traps/it's $(touch trapped) <b>&q=1",
    title=f"Trapdoor {MARKUP}",
    url="javascript:alert(3)",
    markdown=f"""Trapdoor {MARKUP} [one](javascript:alert(4)) [two](<JaVa\tScript:alert(5)>) [three](data:text/html,x)
[four](vbscript:x) [five](file:///notes) <javascript:alert(6)> [six](&#106;avascript:alert(7))
![pixel](https://images.example/pixel.png) [safe](https://safe.example/) {"w" * 300}

## Trapdoor {MARKUP}

| {" | ".join(["column"] * 20)} |
|{"---|" * 20}
| {MARKUP} |

```
{"wide " * 100}
```
""",
    commands=(
        Command(
            name=HOSTILE_COMMAND,
            syntax=MARKUP,
            summary=f"{MARKUP} [seven](javascript:alert(8))",
            arguments=(
                {"name": MARKUP, "type": {"toString": 1}, "arguments": "none"},
                {"name": {"onerror": "alert(9)"}, "type": "pure-token", "arguments": [None, 1]},
            ),
        ),
    ),
)
CLOSED = Page(
    path="salaries",
    title=f"Salary bands {MARKUP}",
    url="https://wiki.example/salaries",
    markdown="The top salary band pays in gold doubloons.",
    access=Access(groups=["finance"]),
)
LONG = Page(
    path="almanac",
    title="Almanac",
    markdown="".join(
        f"## Day {day}\n\n{'A narwhal surfaced. ' if day == 17 else 'The tide came in and went out. ' * 25}\n\n"
        for day in range(1, 25)
    ),
)
VAST = Page(
    path="tables",
    title="Tide tables",
    markdown="".join(f"## Harbour {number}\n\nHigh water is at {number} past.\n\n" for number in range(1, 111)),
)
LINKING = Page(
    path="guides/mooring",
    title="Mooring",
    url="https://wiki.example/space/guides/mooring/",
    markdown="Moor by the [almanac](../../almanac.md#day-20), and buy rope for [knots](https://rope.example/knots/#bowline)"
    " from your [pay](https://wiki.example/salaries) or [elsewhere](https://shop.example/almanac).",
    links={"../../almanac.md#day-20": "almanac", "https://wiki.example/salaries": "salaries"},
)
PAGES = [HOSTILE, CLOSED, LONG, VAST, LINKING]
PACKAGE = "rope@2.1.0"
PACKAGE_PAGES = [
    Page(
        path="knots", title="Knots", url="https://rope.example/knots", markdown="## Bowline\n\nIt makes a fixed loop."
    ),
    Page(path="splices", title="Splices", url=f"npm:{PACKAGE}/splices.md", markdown="A splice joins two ends."),
]
_visits = count()


class Explorer:
    def __init__(self, page):
        self.page = page
        self.main = page.locator("main")
        self.mishaps = []
        self.requests = []
        self._servers = ("data:",)
        self._listeners = {
            "pageerror": lambda error: self.mishaps.append(error),
            "dialog": lambda dialog: (self.mishaps.append(dialog.message), dialog.dismiss()),
            "console": lambda message: "Security Policy" in message.text and self.mishaps.append(message.text),
            "request": lambda request: self._note(request),
        }

    def __enter__(self):
        self.page.set_viewport_size({"width": 1280, "height": 700})
        for event, listener in self._listeners.items():
            self.page.on(event, listener)
        return self

    def __exit__(self, *_):
        self.page.evaluate("sessionStorage.clear()")
        for event, listener in self._listeners.items():
            self.page.remove_listener(event, listener)

    def open(self, url, view="", **parameters):
        self._servers += (f"{url}/",)
        # A new query string forces a load, where a new fragment alone would keep the last test's state.
        self.page.goto(f"{url}/?{next(_visits)}#{view}?{urlencode(parameters)}")
        expect(self.main).to_have_attribute("aria-busy", "false")

    def ask(self, text):
        self.page.get_by_role("searchbox").fill(text)
        self.page.keyboard.press("Enter")

    def press(self, button):
        self.main.get_by_role("button", name=button).click()

    def use_token(self, token):
        self.page.locator("#identity").click()
        self.page.get_by_label("Bearer token").fill(token)
        self.page.keyboard.press("Enter")

    def sign_out(self):
        self.page.locator("#identity").click()
        self.page.get_by_role("button", name="Forget token").click()

    def scroll_to(self, height):
        """Scroll, and wait until the history's entry has the position."""
        self.page.evaluate("height => scrollTo(0, height)", height)
        self.page.wait_for_function("height => history.state?.scrolled === height", arg=height)

    def panel(self, title):
        return self.page.get_by_role("region", name=title)

    def copy(self, label):
        button = self.page.get_by_role("button", name=f"Copy: {label}")
        button.click()
        expect(button).to_have_text("Copied")
        return self.page.evaluate("navigator.clipboard.readText()")

    def sideways_scroll(self):
        return self.page.evaluate("document.documentElement.scrollWidth - document.documentElement.clientWidth")

    def _note(self, request):
        self.requests.append(request.url)
        if not request.url.startswith(self._servers):
            self.mishaps.append(request.url)
