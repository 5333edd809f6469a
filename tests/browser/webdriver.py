"""A minimal W3C WebDriver client, for the browsers that Playwright can drive only in builds of its own."""

from tests.serving import Client
from tests.waiting import eventually

ENTER = "\ue007"


class Driver:
    def __init__(self, url, capabilities):
        self._api = Client(url)
        session = self._call("POST", "/session", capabilities={"alwaysMatch": capabilities})
        self._api.base += f"/session/{session['sessionId']}"

    def _call(self, verb, path, **fields):
        response = self._api.request(verb, path, json=fields if verb == "POST" else None)
        assert response.ok, response.text
        return response.json()["value"]

    def quit(self):
        self._call("DELETE", "")

    def command(self, name, **fields):
        """Such as "url", "back", "refresh" or "window/rect"."""
        return self._call("POST", f"/{name}", **fields)

    def evaluate(self, expression):
        return self.command("execute/sync", script=f"return {expression}", args=[])

    def count(self, selector):
        return len(self._find(selector))

    def expect(self, selector, count=1):
        eventually(lambda: self.count(selector) == count)

    def _find(self, selector):
        return self.command("elements", using="css selector", value=selector)

    def _act(self, selector, action, **fields):
        eventually(lambda: self.count(selector))
        [element] = self._find(selector)[0].values()
        self.command(f"element/{element}/{action}", **fields)

    def click(self, selector):
        self.evaluate(f"document.querySelector({selector!r})?.scrollIntoView({{ block: 'center' }})")
        self._act(selector, "click")

    def type(self, selector, text):
        self._act(selector, "value", text=text)

    def drag(self, selector, box):
        """From one corner of the box to the other, in fractions of the element."""
        frame = self.evaluate(f"document.querySelector({selector!r}).getBoundingClientRect().toJSON()")

        def move(x, y):
            x, y = round(frame["x"] + x * frame["width"]), round(frame["y"] + y * frame["height"])
            return {"type": "pointerMove", "x": x, "y": y, "duration": 50}

        steps = [
            move(*box[:2]),
            {"type": "pointerDown", "button": 0},
            move(*box[2:]),
            {"type": "pointerUp", "button": 0},
        ]
        self.command("actions", actions=[{"type": "pointer", "id": "mouse", "actions": steps}])
