import re

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By

from tests.simulate.browser import chromium
from tests.simulate.objects import controller, large_cluster, node, run
from tests.support import ROOT, qoslint

pytestmark = pytest.mark.slow
EXAMPLE = ROOT / "examples" / "cluster"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("profile")) as started:
        yield started


@pytest.fixture
def show(browser, here):
    def show(ran):
        assert ran.code == 0, ran.err
        (here / "page.html").write_text(ran.out, encoding="utf-8")
        browser.get((here / "page.html").as_uri())
        return lambda selector: [each.text for each in browser.find_elements(By.CSS_SELECTOR, selector)]

    yield show
    assert browser.get_log("browser") == []


def example(*arguments):
    return qoslint("simulate", EXAMPLE, "--usage", EXAMPLE / "usage.txt", "--format", "html", *arguments)


def press(browser, *keys):
    ActionChains(browser).send_keys(*keys).perform()


def test_moving_the_slider_by_keyboard_evicts_a_pod(browser, show):
    texts = show(example())
    assert (texts("#load-value"), texts(".pod.evicted")) == (["1\u00d7"], [])
    press(browser, Keys.TAB, *[Keys.ARROW_RIGHT] * 8)
    assert (texts("#load-value"), texts(".pod.evicted")) == (["1.4\u00d7"], [])
    press(browser, Keys.ARROW_RIGHT)
    assert (texts("#load-value"), texts(".memory .pod.evicted")) == (["1.41\u00d7"], ["cache-0\nevicted"])
    assert re.match(r"AT LOAD 1.41\ncache-0 evicted\n.*replacement lands on node-a", texts("#changes > li")[0])
    assert "1\nevicted" in texts("#totals li")
    press(browser, Keys.HOME)
    assert texts(".pod.evicted") == []


def test_a_node_s_pods_are_told_in_words_and_stay_open(browser, show):
    texts = show(example("--load", "1.6"))
    press(browser, Keys.TAB, Keys.TAB, Keys.TAB, Keys.ENTER)
    browser.find_element(By.ID, "load").send_keys(Keys.ARROW_RIGHT)
    assert texts("details tbody tr")[0].split() == [
        "cache-0",
        "Burstable",
        "evicted",
        "0",
        "198m",
        "1617Mi",
        "256Mi",
        "unbounded",
        "1",
        "1",
    ]


def test_text_from_manifests_stays_text(browser, show):
    markup = "</script><img src=x onerror=alert(1)><!-- $data"
    objects = [node("a", taints=[{"key": markup, "effect": "NoSchedule"}]), controller("web")]
    texts = show(run(objects, "--format", "html", "--sweep", "load=1,2", usage={"<b>bold": {"cpu": 1}}))
    assert markup in texts("#changes p")[0]
    assert "<b>bold" in texts("#notes li")[0]
    assert (texts("img"), len(texts("script")), len(texts("#notes tbody tr"))) == ([], 2, 2)


def test_a_large_cluster_shows_the_worst_nodes_first(browser, show):
    objects, usage = large_cluster()
    texts = show(run(objects, "--format", "html", usage=usage))
    assert texts("#summary")[0].startswith("Of 30 nodes, 1 is short of memory and 1 of CPU.")
    assert texts(".node h3")[:2] == ["node-17", "node-23"]
    assert len(texts(".node h3")) == 10
    browser.find_element(By.ID, "more").click()
    assert len(texts(".node h3")) == 30
    browser.find_element(By.CSS_SELECTOR, ".tile.warn").click()
    assert texts(".node h3") == ["node-23"]


def test_the_page_filters_by_namespace_and_pod(browser, show):
    objects, usage = large_cluster()
    texts = show(run(objects, "--format", "html", usage=usage))
    browser.find_element(By.ID, "namespace").send_keys("team-0")
    assert texts("#matches")[0].startswith("101 pods on ")
    browser.find_element(By.ID, "search").send_keys("LEAK")
    assert texts("#matches") == ["1 pod on 1 node: 1 evicted"]
    assert texts(".node h3") == ["node-17"]
    assert texts("#changes b") == ["team-0/leak"]


def test_pods_are_not_unharmed_on_a_node_that_is_short_of_cpu(show):
    texts = show(run([node("a"), controller("web", 1, {"cpu": "1"})], "--format", "html", usage={"web": {"cpu": 5}}))
    assert "a short of CPU" in texts("#changes")[0]
    assert "unharmed" not in texts("#changes")[0]
    assert "1\nnodes short of CPU" in texts("#totals li")


def test_a_node_of_unknown_size_is_drawn(show):
    texts = show(run([controller("web", 1, {"memory": "1Gi"})], "--format", "html", "--node", "cpu=1"))
    assert texts(".memory .figures") == ["1024Mi used\nrequests 1024Mi, limits unbounded"]


def test_the_page_refers_to_nothing_outside_it(here):
    assert not re.search(r"https?:|\b(src|href)=|url\(|@import", example().out)


def test_a_page_has_a_limit_of_its_own(here):
    assert "above the limit of 10,000 for a page" in run([node("a"), controller("web", 10_001)], "--format", "html").err
