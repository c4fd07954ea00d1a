"""Headless Chromium, with the few ways of looking at the page that the tests need."""
import os

import pytest
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from .system import ROOT, free_port, need_program, wait_for

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage",
         "--force-prefers-reduced-motion", "--disable-smooth-scrolling", "--disable-extensions",
         "--no-proxy-server",
         "--host-resolver-rules=MAP chaffd.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
AXE = ROOT / "tests/e2e/node_modules/axe-core/axe.min.js"
DESKTOP = (1280, 900)
PHONE = (375, 740)


class Browser:
    def __init__(self, folder):
        self.folder = folder
        self.driver = None
        self.log = ""

    def start(self):
        options = webdriver.ChromeOptions()
        options.binary_location = need_program("chromium", "chromium")
        for flag in [*FLAGS, f"--user-data-dir={self.folder}/profile"]:
            options.add_argument(flag)
        if os.geteuid() == 0:
            options.add_argument("--no-sandbox")  # Chromium will not start as root otherwise
        options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
        service = Service(need_program("chromedriver", "chromium-driver"), port=free_port())
        self.driver = webdriver.Chrome(service=service, options=options)
        self.driver.execute_cdp_cmd(
            "Page.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(self.folder)})
        self.resize(DESKTOP)
        return self

    def stop(self):
        if self.driver is not None:
            self.driver.quit()
            self.driver = None

    def reset(self):
        self.resize(DESKTOP)
        self.prefer("light")
        self.driver.execute_cdp_cmd("Emulation.setTimezoneOverride", {"timezoneId": ""})
        self.script("try { localStorage.clear(); sessionStorage.clear(); } catch {}")

    def resize(self, size, scale=1):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": size[0], "height": size[1], "deviceScaleFactor": scale, "mobile": False})

    def prefer(self, scheme):
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})

    def script(self, source, *arguments):
        return self.driver.execute_script(source, *arguments)

    def complaints(self):
        """Script errors and policy violations since the last call; not refused requests."""
        lines = [line["message"] for line in self.driver.get_log("browser")
                 if line["source"] != "network"]
        self.log += "".join(f"{line}\n" for line in lines)
        return lines

    def all(self, selector, text=""):
        """The elements that match now, and whose text has this in it."""
        return self.script("return [...document.querySelectorAll(arguments[0])]"
                           ".filter(each => each.textContent.includes(arguments[1]))",
                           selector, text)

    def find(self, selector, text=""):
        """Waits for the first such element."""
        return wait_for(lambda: self.all(selector, text), f"{selector} with {text!r}")[0]

    def texts(self, selector):
        return self.script("return [...document.querySelectorAll(arguments[0])]"
                           ".map(each => each.textContent)", selector)

    @property
    def text(self):
        return self.texts("body")[0]

    def click(self, selector, text=""):
        def clicked():
            try:
                self.find(selector, text).click()
            except StaleElementReferenceException:
                return False
            return True
        wait_for(clicked, f"a click on {selector}")

    def type(self, name, keys):
        control = self.find(f"[name={name}]")
        control.clear()
        control.send_keys(keys)

    def press(self, *keys):
        """Types into whatever has the focus."""
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()

    def tab_to(self, selector, text=""):
        """Presses Tab until such an element has the focus, which must then be visible."""
        self.find(selector, text)
        self.settle()  # what is still loading would replace the element, and take the focus
        for _ in range(60):
            if self.all(f":is({selector}):focus", text):
                assert self.script("return getComputedStyle(document.activeElement).outlineStyle") \
                    != "none"
                return
            self.press(webdriver.Keys.TAB)
        raise AssertionError(f"Tab does not reach {selector} with {text!r}")

    def violations(self):
        """What axe-core finds against WCAG 2.2 at level AA, and against its own best practices."""
        if not AXE.exists():
            pytest.skip("needs axe-core, which tools/test installs")
        if not self.script("return 'axe' in window"):
            self.script(AXE.read_text())
        return self.driver.execute_async_script("""
            axe.run({ resultTypes: ['violations'], rules: { 'target-size': { enabled: true } } })
              .then(({ violations }) => violations.flatMap(({ id, nodes }) =>
                nodes.map(node => `${id}: ${node.html}: ${node.failureSummary}`)),
                error => [String(error)]).then(arguments[0])""")

    def settle(self):
        """Waits until nothing is loading."""
        wait_for(lambda: not self.driver.find_elements(By.CSS_SELECTOR, "[aria-busy], .loading"),
                 "the page to load")

    def go(self, place):
        """Moves within the page, as to "#/mail", and waits for the view."""
        self.driver.execute_async_script(
            "const [place, done] = arguments; history.replaceState(null, '', '#/leaving');"
            "addEventListener('hashchange', () => done(), { once: true }); location.hash = place;",
            place)
        self.settle()

    def sign_in(self, daemon, token, place=None):
        if not self.driver.current_url.startswith(f"{daemon.url}/"):
            self.driver.get(daemon.url)
        self.go(f"#token={token}")
        if place is not None:
            self.go(place)

    def as_user(self, daemon, user, place=None):
        self.sign_in(daemon, daemon.token(user=user), place)

    def as_admin(self, daemon, place=None):
        self.sign_in(daemon, daemon.admin_token, place)

    def search(self, name, text):
        self.type(name, text + webdriver.Keys.ENTER)
        self.settle()
