"""What a person does on the page."""

import re
from contextlib import contextmanager
from urllib.parse import parse_qsl, urlsplit

from playwright.sync_api import expect

from regionseek_core import v1

GIVE_FILES = """([kind, selector, files]) => {
  const data = new DataTransfer();
  for (const [name, bytes] of files) data.items.add(new File([new Uint8Array(bytes)], name));
  const options = { bubbles: true, cancelable: true, dataTransfer: data, clipboardData: data };
  document.querySelector(selector).dispatchEvent(new (kind === "paste" ? ClipboardEvent : DragEvent)(kind, options));
}"""


class Visitor:
    def __init__(self, page, server):
        self.page, self._server = page, server

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def ids(self, grid="#hits"):
        return self.page.locator(f"{grid} .card").evaluate_all("cards => cards.map(card => card.dataset.id)")

    def expect_ids(self, ids, grid="#hits"):
        expect(self.page.locator(f"{grid} .card .name")).to_have_text(list(ids))

    def top_of(self, id):
        """Where an image's card is on the screen."""
        return self.page.locator(f'main > section:not([hidden]) .card[data-id="{id}"]').bounding_box()["y"]

    def poll(self):
        """Make the page ask the server now, as it does every few seconds."""
        self.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")

    def session(self):
        """What the server holds of the session that the address names."""
        named = dict(parse_qsl(urlsplit(self.page.evaluate("location.href")).fragment))
        request = v1.GetSessionRequest(collection=named["collection"], session_id=named["session"])
        return self._server.store.stub.GetSession(request)

    def settle(self):
        self.page.wait_for_selector("#search:not([hidden]) #answers[aria-busy=false]")
        self.page.wait_for_selector("#query-picture[hidden], #query-stage:not(.loading)", state="attached")

    @contextmanager
    def new_session(self):
        before = self.page.evaluate("location.href")
        yield
        expect(self.page).to_have_url(re.compile(f"^(?!{re.escape(before)}$).*session="))
        self.settle()

    def search_with(self, id):
        with self.new_session():
            self.button(f"Search with {id}").click()

    def choose_files(self, button, files):
        with self.page.expect_file_chooser() as choosing:
            self.button(button).first.click()
        choosing.value.set_files([{"name": n, "mimeType": "image/jpeg", "buffer": data} for n, data in files.items()])

    def give_files(self, event, selector, files):
        self.page.evaluate(GIVE_FILES, [event, selector, [(name, list(data)) for name, data in files.items()]])

    def point(self, x, y, stage="#query-stage"):
        self.page.locator(stage).scroll_into_view_if_needed()
        frame = self.page.locator(stage).bounding_box()
        return frame["x"] + x * frame["width"], frame["y"] + y * frame["height"]

    def draw(self, box, stage="#query-stage"):
        self.page.mouse.move(*self.point(*box[:2], stage))
        self.page.mouse.down()
        self.page.mouse.move(*self.point(*box[2:], stage), steps=3)
        self.page.mouse.up()

    def mark(self, id, relevant):
        self.page.locator("#hits").get_by_label(f"{'Right' if relevant else 'Wrong'}: {id}", exact=True).click()

    def look_at(self, id):
        self.page.locator("#hits").get_by_label(f"Look at {id}", exact=True).click()
        self.page.wait_for_selector("#detail-controls:not([inert])")

    def judge_region(self, id, number, relevant):
        self.look_at(id)
        self.page.locator("#detail").get_by_label(f"Region {number}", exact=True).click()
        self.button(f"This part is {'right' if relevant else 'wrong'}").click()
        expect(self.page.locator("#detail")).to_be_hidden()

    def lose_next_reply(self, path):
        """The server acts on the call, and the page hears nothing."""
        self.page.route(f"**/{path}?*", lambda route: (route.fetch(), route.abort()), times=1)

    def press(self, button):
        self.page.locator(button).click()
        self.settle()

    def fill_form(self, dialog, entries, button):
        for label, text in entries.items():
            control = self.page.locator(dialog).get_by_label(re.compile(f"^\\s*{label}"))
            if control.evaluate("node => node.matches('select')"):
                control.select_option(label=text)
            else:
                control.fill(text)
        self.page.locator(dialog).get_by_role("button", name=button, exact=True).click()

    def add_filter(self, field, condition, value):
        if not self.page.locator("#filtering").is_visible():
            self.button("Filter").click()
        self.fill_form("#filtering", {"Field": field, "Condition": condition, "Value": value}, "Apply")

    def enter_key(self, key):
        self.fill_form("#key", {"API key": key}, "Continue")

    def sees_picture(self, selector):
        expect(self.page.locator(selector).first).not_to_have_js_property("naturalWidth", 0)
