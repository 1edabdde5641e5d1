"""The console of a server that has accounts."""

from tests.browser.console import Console
from tests.serving import password_of


class Person(Console):
    """Signs in to one of `Server(accounts=...)`."""

    def __init__(self, page, server, name):
        signing_in = page.request.post(
            f"{server.url}/signin", data={"name": name, "password": password_of(name)}
        )
        assert signing_in.ok
        super().__init__(page, server)
        self.control = page.get_by_label("Control", exact=True)

    def about_control(self, action):
        self.control.click()
        self.panel("Hand-over").get_by_role("button", name=action, exact=True).click()
        self.page.keyboard.press("Escape")
