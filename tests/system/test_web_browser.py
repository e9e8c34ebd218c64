"""The console and the unsubscribe page in Chromium, behind nginx under a path."""

import re
from types import SimpleNamespace

import pytest
from selenium.webdriver import ActionChains, Keys

from harness.browser import DESKTOP, PHONE, chromium
from harness.http_client import ACT, READ, grant_access, listen
from harness.nginx import Nginx
from harness.waiting import wait_until

pytestmark = [pytest.mark.xdist_group("browser"), pytest.mark.timeout(300)]

SECRET = "a-secret-of-some-length"
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def shared_browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def browser(shared_browser):
    shared_browser.reset()
    return shared_browser


@pytest.fixture
def front(site):
    operator, public = listen(site)
    proxy = site.use(Nginx({"/alertd/": public.url, "/staff/": operator.url}))
    grant_access(site)
    site.configure({"http": {"public_url": f"{proxy.url}/alertd"}})
    return SimpleNamespace(console=f"{proxy.url}/staff/", proxy=proxy.url, public=public)


def type_and_enter(browser, selector, text):
    field = browser.find(selector)
    field.clear()
    with browser.leaving():
        field.send_keys(text, Keys.ENTER)


def sign_in(browser, url, token=ACT):
    browser.open(url)
    type_and_enter(browser, "[name=token]", token)


def search(browser, text):
    type_and_enter(browser, "[type=search]", text)


def confirm(browser, disclosure, button):
    browser.control(disclosure).click()
    browser.follow(button)


def assert_shows(browser, *texts):
    shown = " ".join(browser.text.split())
    assert [text for text in texts if text not in shown] == [], shown


def check_both_ways(browser, name):
    browser.check(name)
    browser.emulate(PHONE, "dark")
    browser.check(f"{name}-phone")
    browser.emulate(DESKTOP)


def double_tap(browser):
    """Taps the page's button, and the same spot again once the next page has come."""
    button = browser.find("button")
    spot = {"x": button.rect["x"] + 20, "y": button.rect["y"] + button.rect["height"] - 2}
    with browser.leaving():
        button.click()
    finger = ActionChains(browser.driver, duration=0)
    finger.w3c_actions.pointer_action.move_to_location(int(spot["x"]), int(spot["y"])).click()
    finger.perform()
    return spot


@pytest.mark.slow
def test_undo_is_clear_of_the_finger_in_every_language(site, front, browser):
    languages = ["de", "en", "es", "fr", "ja", "pt", "ru", "zh-Hans", "zh-Hant"]
    for language in languages:
        site.add(locale=language)
    site.start({"rule low_balance": {"channels": "email"}, "channel email": {"unsubscribe": "yes"}})
    browser.emulate(PHONE)
    labels = set()
    for mail in site.mail.wait_for(len(languages)):
        browser.open(re.search("<(.*)>", mail.email["List-Unsubscribe"])[1])
        spot = double_tap(browser)
        assert browser.find("button[value=undo]").rect["y"] > spot["y"] + 24
        labels.add(browser.find("dl").text.replace("\n", " "))
    assert len(labels) == len(languages) == site.value("SELECT count(*) FROM alertd.mute")

    site.run("mute", mail.recipient, "email")
    browser.follow(browser.find("button").text)
    browser.check("unsubscribe-blocked")


def test_a_customer_unsubscribes_on_a_phone_and_undoes_it(site, front, browser):
    site.add(locale="zh_CN")
    daemon = site.start({
        "channel email": {"unsubscribe": "yes"}, "template receipts": {"subject": "A", "text": "B"},
        "route receipts": {"on": "paid", "accounts": "low_balance", "notify": "email"}})
    daemon.wait_for("send", channel="email", status="sent")
    link = re.search("<(.*)>", site.mail.messages[0].email["List-Unsubscribe"])[1]
    assert link.startswith(f"{front.proxy}/alertd/unsubscribe/")

    def mutes():
        return site.value("SELECT count(*) FROM alertd.mute")

    browser.emulate(PHONE)
    browser.open(link)
    assert browser.evaluate("document.documentElement.lang").startswith("zh") and mutes() == 0
    assert browser.find("button").size["height"] >= 44
    browser.check("unsubscribe")
    assert_shows(browser, "Example Billing", "u***@example.com", "账户提醒", "receipts")
    titles = {browser.driver.title}
    for expected in (1, 0):
        browser.emulate(PHONE)
        double_tap(browser)
        assert mutes() == expected and browser.driver.current_url == link
        titles.add(browser.driver.title)
        browser.emulate(PHONE, "dark")
        browser.check(f"unsubscribe-{expected}")
    assert len(titles) == 3

    browser.open(link[:-5])
    assert browser.evaluate("[document.documentElement.lang, document.forms.length]") == ["en", 0]
    browser.check("unsubscribe-invalid")

    one_click = ('--b\r\nContent-Disposition: form-data; name="List-Unsubscribe"\r\n\r\n'
                 "One-Click\r\n--b--\r\n")
    assert front.public.post(link.removeprefix(f"{front.proxy}/alertd"), one_click, headers={
        "Content-Type": "multipart/form-data; boundary=b"}).status == 200
    assert mutes() == 1


def test_support_learns_whether_a_customer_was_warned(site, front, browser):
    site.add(name=MARKUP)
    site.add(email=None, sms_enabled=False)
    site.add_many(2, email="shared@example.com", balance=50)
    daemon = site.start({
        "rule low_balance": {"interval": "1s", "rearm": "1"},
        "channel sms": {"feedback_secret": SECRET, "price": "0.04"},
        "channel email": {"keep_text": "yes"},
        "template low_balance": {
            "subject": "For {{name}}", "text": "Please top up.",
            "html": "<p style='color: rgb(1, 2, 3)'>Hello</p><script>document.write('ran')</script>"
        }}, env={"TZ": "Asia/Shanghai"})
    mail, sms = (daemon.wait_for("send", channel=name)["id"] for name in ("email", "sms"))
    front.public.post(f"/feedback/sms/{SECRET}",
                      {"delivery": sms, "status": "failed", "detail": f"{MARKUP} is unreachable"})
    site.update(2, balance=50)

    sign_in(browser, front.console + "account?account=2", "a-wrong-token")
    assert_shows(browser, "That token is wrong.")
    check_both_ways(browser, "sign-in")
    type_and_enter(browser, "[name=token]", ACT)
    assert_shows(browser, "Account 2", "Not warned when it was last due", "Healthy",
                 "Nothing goes by sms. The customer has switched this channel off.",
                 "balance 5, threshold 10")
    assert browser.evaluate("document.cookie") == ""

    search(browser, "shared@example.com")
    browser.follow("Account 4")
    assert_shows(browser, "No time at which it was due", "Nothing has happened yet")
    search(browser, "nobody@example.com")
    assert_shows(browser, "Nothing was found", "last six digits")
    browser.check("not-found")

    search(browser, " +1 (555) 000-0001 ")
    assert_shows(browser, "Warned at", "Sent by email to user1@example.com", " CST",
                 "It did not arrive by sms", f"{MARKUP} is unreachable", "Address refused")
    assert browser.evaluate("document.querySelectorAll('main img').length") == 0
    browser.control("Mute…").click()
    browser.find("[name=for]").send_keys("7")
    check_both_ways(browser, "account")
    browser.emulate(PHONE)
    assert browser.find(".aside").location["y"] < browser.find(".timeline").location["y"]
    browser.emulate(DESKTOP)
    browser.follow("Mute")
    assert_shows(browser, "Muted on email by staff · until", "oncall muted email · until")
    confirm(browser, "Unmute…", "Lift the mute")
    assert_shows(browser, "The mute is lifted", "oncall lifted the mute on email")
    browser.control("Alert again…").send_keys(Keys.ENTER)
    browser.find("[action=reset] select").send_keys("All")
    browser.follow("Alert again")
    assert_shows(browser, "oncall reset the cooldowns", "alert goes by sms now")
    browser.check("account-reset")
    daemon.wait_for("send", account=1, status="sent", count=4)

    browser.open(f"{front.console}delivery?id={mail}")
    assert_shows(browser, f"For {MARKUP}", "Please top up.", "250 2.0.0")
    browser.driver.switch_to.frame(browser.find("iframe"))
    wait_until(lambda: browser.driver.find_elements("tag name", "p"), "the mail's HTML")
    assert browser.text == "Hello"
    assert browser.evaluate("[origin, getComputedStyle(document.querySelector('p')).color]") == [
        "null", "rgb(1, 2, 3)"]
    browser.driver.switch_to.default_content()
    browser.driver.get_log("browser")  # it has told of the script that it blocked
    check_both_ways(browser, "delivery")

    site.update(1, balance=50)
    wait_until(lambda: site.value("SELECT bool_or(recovered) FROM alertd.delivery"), "a recovery")
    browser.follow("1")
    assert browser.text.count("It was topped up") == 1
    browser.follow("Report")
    assert_shows(browser, "low_balance sms 2 0 1 0 0 2 2 0.08 1")
    check_both_ways(browser, "report")

    browser.follow("中文")
    assert_shows(browser, "费用与效果")
    search(browser, "1")
    assert_shows(browser, "账户 1", "oncall 重置了冷却期")
    check_both_ways(browser, "account-zh")
    browser.follow("退出登录")
    browser.open(front.console + "report")
    assert_shows(browser, "访问令牌")


def test_the_operator_releases_a_brake_and_deals_with_failures(site, front, browser):
    site.add_many(52, phone=None)
    site.mail.script = lambda step, session: step == "rcpt" and {
        "user1@example.com": "550 5.1.1 no such user",
        "user2@example.com": "452 4.2.2 mailbox full"}.get(session.recipient) or None
    daemon = site.start({"rule low_balance": {"brake": 10},
                         "channel email": {"retry_delay": "1h"}})
    daemon.wait_for("brake")

    sign_in(browser, front.console, READ)
    assert_shows(browser, "The brake holds low_balance", "Nothing was sent in this period")
    assert not re.search(r"\d\d:\d\d:\d\d(?! [A-Z+-])", browser.text), "a time lacks its zone"
    check_both_ways(browser, "overview-brake")
    browser.follow("See what would go out")
    assert_shows(browser, "52 accounts are to be alerted", "read only")
    assert "Release the brake" not in browser.text
    browser.follow("Deliveries")
    assert_shows(browser, "Nothing has been sent yet")
    browser.follow("Sign out")

    sign_in(browser, front.console)
    browser.follow("Rules")
    assert_shows(browser, "No address 52", "user1@example.com")
    browser.control("Release the brake…").send_keys(Keys.ENTER)
    browser.control("The mail's HTML").click()
    check_both_ways(browser, "rule")
    browser.follow("Send 52 messages to 52 accounts")
    assert_shows(browser, "Released")
    daemon.wait_for("send", count=52)

    browser.follow("Overview")
    assert_shows(browser, "All is well", "Sent 50", "Failed or expired 1")
    check_both_ways(browser, "overview")
    with browser.leaving():
        ActionChains(browser.driver).send_keys(Keys.TAB * 4, Keys.ENTER).perform()
    assert len(browser.driver.find_elements("css selector", "tbody tr")) == 50
    browser.follow("Older")
    assert len(browser.driver.find_elements("css selector", "tbody tr")) == 2
    check_both_ways(browser, "deliveries")

    browser.follow("Deliveries")
    browser.find("[name=status]").send_keys("Retrying")
    browser.follow("Filter")
    with browser.leaving():
        browser.find("tbody a").click()
    assert "status=retry" in browser.evaluate("document.referrer")
    confirm(browser, "Cancel…", "Cancel this message")
    assert_shows(browser, "The delivery is cancelled", "called off")
    site.mail.script = lambda step, session: None
    browser.follow("Overview")
    browser.follow("1")
    check_both_ways(browser, "deliveries-failed")
    with browser.leaving():
        browser.find("tbody a").click()
    assert_shows(browser, "no such user", "No text is kept")
    confirm(browser, "Retry…", "Try again")
    daemon.wait_for("send", account=1, status="sent")


@pytest.mark.own_postgres
def test_a_page_says_which_store_is_down(site, front, browser, postgres):
    site.add()
    site.start().wait_for("send", count=2)
    sign_in(browser, front.console + "account?account=1")
    site.redis.stop()
    confirm(browser, "Alert again…", "Alert again")
    assert_shows(browser, "The cooldowns are reset", "Redis does not answer")
    postgres.stop()
    for page in ("account?account=1", "deliveries", "rule?rule=low_balance", "report", ""):
        browser.open(front.console + page)
        assert_shows(browser, "PostgreSQL cannot be used")
    assert_shows(browser, "Redis cannot be used")
    browser.check("overview-down")
