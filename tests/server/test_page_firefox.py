"""The page's main path in a second engine. Playwright drives only its own build of Firefox, so Marionette does."""

import pytest
from marionette_driver import By, Wait
from marionette_driver.errors import NoSuchElementException, StaleElementException
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from tests.support.model_server import Raw
from tests.support.needs import free_port, program


@pytest.fixture
def firefox(web_api, tmp_path):
    # Whatever Firefox would fetch for itself goes to a stand-in. Loopback never uses a proxy.
    stand_in = web_api(Raw(403)).server_port
    proxy = {"type": 1, "http": "127.0.0.1", "http_port": stand_in, "ssl": "127.0.0.1", "ssl_port": stand_in}
    prefs = {f"network.proxy.{name}": value for name, value in (proxy | {"failover_direct": False}).items()}
    options = {"headless": True, "prefs": prefs, "gecko_log": str(tmp_path / "firefox.log")}
    firefox = Marionette(bin=program("firefox-esr", "firefox"), port=free_port(), **options)
    firefox.start_session()
    yield firefox
    firefox.quit(in_app=False)
    firefox.cleanup()


def test_firefox_asks_reloads_and_approves(firefox, script, host, shell_tool):
    def found(selector):
        wait = Wait(firefox, 60, ignored_exceptions=[NoSuchElementException, StaleElementException])
        return wait.until(
            lambda _: (one := firefox.find_element(By.CSS_SELECTOR, selector)).is_displayed() and one
        )

    restarts = shell_tool("restart", "echo done", mutates=True)
    script({"tool": "restart"}, "Restarted.")
    firefox.navigate(host().url)
    found("#question").send_keys("Restart it" + Keys.ENTER)
    found(".waiting")
    firefox.refresh()
    found(".approval .primary:enabled").click()
    assert (found(".answer .prose").text, restarts()) == ("Restarted.", 1)
    assert "page" in found(".decision").text
