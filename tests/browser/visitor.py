"""What a person does on the page."""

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
        expect(self.page).not_to_have_url(before)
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

    def judge_region(self, id, number, relevant):
        self.page.locator("#hits").get_by_label(f"Look at {id}", exact=True).click()
        self.page.locator("#detail").get_by_label(f"Region {number}", exact=True).click()
        self.button(f"This part is {'right' if relevant else 'wrong'}").click()

    def lose_next_reply(self, path):
        """The server acts on the call, and the page hears nothing."""
        self.page.route(f"**/{path}?*", lambda route: (route.fetch(), route.abort()), times=1)

    def press(self, button):
        self.page.locator(button).click()
        self.settle()

    def add_filter(self, field, condition, value):
        self.button("Filter").click()
        self.page.get_by_label("Field").fill(field)
        self.page.get_by_label("Condition").select_option(label=condition)
        self.page.get_by_label("Value").fill(value)
        self.button("Apply").click()

    def sees_picture(self, selector):
        expect(self.page.locator(selector).first).not_to_have_js_property("naturalWidth", 0)
