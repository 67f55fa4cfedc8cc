"use strict";
// Draws what page.py computed. Text only ever enters the page as text nodes.
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const slider = byId("load");
const UNITS = { cpu: "m", memory: "Mi" };
const TONES = {
  evicted: "bad", "OOM-killed": "bad", pending: "bad", preempted: "bad", rejected: "bad",
  throttled: "warn", "short of CPU": "warn", "nodes short of CPU": "warn",
};
const HEADROOM = 1.25; // of a bar, as a multiple of allocatable
const NODES_AT_A_TIME = 10;
const CHANGES_AT_A_STEP = 8;
const FEW_PODS = 20; // so few need no filter
const view = { opened: new Set(), node: null, nodeLimit: NODES_AT_A_TIME, matching: [] };

function element(tag, classes, ...children) {
  const made = document.createElement(tag);
  if (classes) made.className = classes;
  made.append(...children);
  return made;
}

function amount(resource, number) {
  if (number === null) return "unbounded";
  if (number < 100000) return number + UNITS[resource];
  return resource === "cpu" ? `${Math.round(number / 1000)} cores` : `${Math.round(number / 1024)}Gi`;
}

const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
const isMatching = (pod) => view.matching[pod];
const isFiltered = () => Boolean(byId("namespace").value || byId("search").value.trim());
const hostsMatch = (number) => !isFiltered() || data.nodes[number].pods.some(isMatching);
const fateOf = (step, pod) => step.fates[pod]?.[0] ?? "";
const badge = (fate) => element("span", `badge ${TONES[fate] ?? ""}`, fate || "running");

function placed(made, side, fraction) {
  made.style[side] = `${100 * fraction}%`;
  return made;
}

function block(step, index, resource, full) {
  const pod = data.pods[index];
  const fate = fateOf(step, index);
  const used = amount(resource, step[resource][index]);
  const hurt = step.suffering[resource === "cpu" ? "throttled" : "OOM-killed"][index];
  const made = element("div", `pod ${pod.qos} ${fate === "evicted" ? fate : hurt ? "hurt" : ""}`);
  made.classList.toggle("dimmed", !isMatching(index));
  if (resource === "memory") {
    made.append(element("span", "", pod.label), element("span", "", hurt || fate === "evicted" ? fate : used));
  }
  made.title = `${pod.name}, ${pod.qos}, ${used}${fate ? `, ${fate}` : ""}`;
  return placed(made, "width", step[resource][index] / full);
}

// The whole cluster's gauge has one block, where a node's has one for each pod.
function gauge(step, node, now, resource) {
  const { allocatable, requests, limits } = node[resource];
  const full = Math.max((allocatable ?? requests) * HEADROOM, now[resource], requests, 1);
  const isEvicted = (pod) => fateOf(step, pod) === "evicted";
  const pods = [...node.pods].sort((one, other) => isEvicted(one) - isEvicted(other));
  const isBeyond = limits === null || limits > full;
  const bar = element(
    "div",
    "bar",
    placed(element("div", "room"), "width", (allocatable ?? full) / full),
    ...pods.map((pod) => block(step, pod, resource, full)),
    node === data.cluster ? placed(element("div", "total"), "width", now[resource] / full) : "",
    placed(element("div", "mark requests"), "left", requests / full),
    placed(element("div", `mark limits ${isBeyond ? "last" : ""}`), "left", isBeyond ? 1 : limits / full),
  );
  if (isBeyond) bar.append(placed(element("div", "mark beyond", limits === null ? "\u221e" : "\u2192"), "left", 1));
  if (allocatable !== null) bar.append(placed(element("div", "mark line"), "left", allocatable / full));
  bar.setAttribute("aria-hidden", "true"); // the figures and the table say the same
  const figures = element(
    "p",
    "figures",
    element("b", "", amount(resource, now[resource])),
    allocatable === null ? " used" : ` used of ${amount(resource, allocatable)}`,
    element("span", "", `requests ${amount(resource, requests)}, limits ${amount(resource, limits)}`),
  );
  return element("div", `gauge ${resource}`, element("span", "", resource === "cpu" ? "CPU" : "Memory"), bar, figures);
}

function table([headings, ...rows]) {
  const row = (tag, cells) => element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
  const body = element("tbody", "", ...rows.map((cells) => row("td", cells)));
  return element("div", "scroll", element("table", "", element("thead", "", row("th", headings)), body));
}

function podTable(step, node, now) {
  const orders = ["Kubelet order", "Kernel order"];
  const headings = ["Pod", "Class", "State", "Priority", "CPU", "Memory", "Request", "Limit", ...orders];
  const spared = node.pods.filter((pod) => !now.kubelet.includes(pod));
  const ranked = [...now.kubelet, ...spared];
  const rows = ranked.map((index, rank) => {
    const pod = data.pods[index];
    return [
      pod.name,
      element("span", "", element("span", `swatch ${pod.qos}`), pod.qos),
      badge(fateOf(step, index)),
      pod.priority,
      amount("cpu", step.cpu[index]),
      amount("memory", step.memory[index]),
      pod.request,
      pod.limit,
      rank < now.kubelet.length ? rank + 1 : "never",
      now.kernel.indexOf(index) + 1,
    ];
  });
  return table([headings, ...rows.filter((_, rank) => isMatching(ranked[rank]))]);
}

function nodeCard(step, number) {
  const [node, now] = [data.nodes[number], step.nodes[number]];
  const count = `${isFiltered() ? `${node.pods.filter(isMatching).length} of ` : ""}${counted(node.pods.length, "pod")}`;
  const details = element("details", "", element("summary", "", `${count}, and the order in which they would die`));
  const fill = () => details.children.length === 1 && details.append(podTable(step, node, now));
  details.open = view.opened.has(number);
  if (details.open) fill();
  details.addEventListener("toggle", () => {
    view.opened[details.open ? "add" : "delete"](number);
    fill();
  });
  const badges = Object.entries(step.suffering)
    .map(([harm, flags]) => [harm, node.pods.filter((pod) => flags[pod]).length])
    .filter(([, pods]) => pods)
    .map(([harm, pods]) => element("span", `badge ${TONES[harm]}`, `${pods} ${harm}`));
  if (now.shortOf.includes("cpu")) badges.push(badge("short of CPU"));
  return element(
    "article",
    `node ${now.shortOf.includes("memory") ? "over" : now.shortOf.length ? "short" : ""}`,
    element("div", "title", element("h3", "", node.name), ...badges, element("p", "", node.firstEviction)),
    gauge(step, node, now, "memory"),
    gauge(step, node, now, "cpu"),
    node.pods.length ? details : "",
  );
}

function tile(step, number) {
  const [node, now] = [data.nodes[number], step.nodes[number]];
  const share = (resource) => (node[resource].allocatable ? `${Math.round((100 * now[resource]) / node[resource].allocatable)}%` : "?");
  const tone = now.shortOf.includes("memory") ? "bad" : now.shortOf.length ? "warn" : "";
  const figures = element("span", "", `mem ${share("memory")}, CPU ${share("cpu")}`);
  // Nodes' names differ at the end of the host name, and share what is before and after it.
  const name = node.name.replace(/\.[a-z].*/, "").replace(/^.+(.{18})$/, "\u2026$1");
  const made = element("button", `tile ${tone} ${hostsMatch(number) ? "" : "dimmed"}`, element("b", "", name), figures);
  made.title = `${node.name}: ${node.firstEviction}`;
  made.setAttribute("aria-pressed", view.node === number);
  made.addEventListener("click", () => {
    view.node = view.node === number ? null : number;
    draw();
    byId("tiles").children[data.order.indexOf(number)].focus();
  });
  return made;
}

// One entry for the replicas of a workload that meet the same fate, with the worst fates first.
function podChanges(step) {
  const groups = new Map();
  for (const pod of step.changes.filter(isMatching)) {
    const key = data.isLarge ? `${fateOf(step, pod)} ${data.pods[pod].workload}` : pod;
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(pod);
  }
  const rank = ([pod]) => [...data.fates, ""].indexOf(fateOf(step, pod));
  const sorted = [...groups.values()].sort((one, other) => rank(one) - rank(other));
  const entries = sorted.slice(0, CHANGES_AT_A_STEP).map(([pod, ...others]) => {
    const [fate, story] = step.fates[pod] ?? ["", "another pod goes in its place"];
    const name = data.pods[pod].name + (others.length ? ` and ${others.length} more` : "");
    return element("li", "", element("b", "", name), " ", badge(fate), element("p", "", story));
  });
  const hidden = sorted.slice(CHANGES_AT_A_STEP).flat().length;
  return hidden ? [...entries, element("li", "", `And ${counted(hidden, "more pod")}. Filter to see them.`)] : entries;
}

function nodeChanges(step) {
  const [first, ...others] = step.newlyShortOfCpu.filter(hostsMatch);
  if (first === undefined) return [];
  const name = data.nodes[first].name + (others.length ? ` and ${counted(others.length, "more node")}` : "");
  const story = "the pods want more CPU than the node has, so those above their request slow down";
  return [element("li", "", element("b", "", name), " ", badge("short of CPU"), element("p", "", story))];
}

function changes(position) {
  const items = data.steps.slice(0, position + 1).reverse().flatMap((step) => {
    const entries = [...podChanges(step), ...nodeChanges(step)];
    const title = step === data.steps[0] ? "From the start" : `At load ${step.load}`;
    return entries.length ? [element("li", "", element("h3", "", title), element("ul", "", ...entries))] : [];
  });
  const who = isFiltered() ? "every pod that matches" : "every pod";
  return items.length ? items : [element("li", "", `Nothing yet: ${who} runs unharmed. Raise the load.`)];
}

function drawOverview(step) {
  byId("summary").textContent = step.summary;
  byId("cluster").replaceChildren(...["memory", "cpu"].map((resource) => gauge(step, data.cluster, step.cluster, resource)));
  byId("tiles").replaceChildren(...data.order.map((number) => tile(step, number)));
}

function drawNodes(step) {
  const chosen = view.node === null ? data.order.filter(hostsMatch) : [view.node];
  const rest = chosen.length - view.nodeLimit;
  byId("nodes-title").textContent = view.node !== null ? "One node" : data.isLarge ? "Nodes, the most at risk first" : "Nodes";
  byId("nodes").replaceChildren(...chosen.slice(0, view.nodeLimit).map((number) => nodeCard(step, number)));
  byId("more").hidden = rest <= 0;
  byId("more").textContent = `Show more (${counted(rest, "node")} left)`;
}

function describeMatches(step) {
  const pods = [...data.pods.keys()].filter(isMatching);
  const fates = data.fates.map((fate) => [pods.filter((pod) => fateOf(step, pod) === fate).length, fate]);
  const harms = fates.filter(([count]) => count).map((pair) => pair.join(" "));
  return `${counted(pods.length, "pod")} on ${counted(data.order.filter(hostsMatch).length, "node")}${harms.length ? ": " : ""}${harms.join(", ")}`;
}

function draw() {
  const step = data.steps[slider.valueAsNumber];
  const [namespace, text] = [byId("namespace").value, byId("search").value.trim().toLowerCase()];
  view.matching = data.pods.map(
    (pod) => (!namespace || pod.namespace === namespace) && `${text.includes("/") ? `${pod.namespace}/` : ""}${pod.label}`.toLowerCase().includes(text),
  );
  const totals = Object.entries(step.totals).map(([what, count]) =>
    element("li", count ? TONES[what] : "", element("b", "", count), ` ${what}`),
  );
  slider.setAttribute("aria-valuetext", `${step.load} times the usage`);
  byId("load-value").textContent = `${step.load}\u00d7`;
  byId("totals").replaceChildren(...totals);
  byId("matches").textContent = isFiltered() ? describeMatches(step) : "";
  if (data.isLarge) drawOverview(step);
  drawNodes(step);
  byId("changes").replaceChildren(...changes(slider.valueAsNumber));
}

function drawNotes() {
  const footer = byId("notes");
  if (data.sweep.length) footer.append(element("h2", "", "Sweep"), table(data.sweep), element("p", "", data.sweepLegend));
  for (const [title, notes] of Object.entries(data.notes).filter(([, each]) => each.length)) {
    const list = element("ul", "");
    for (const note of notes) list.append(element("li", "", note));
    footer.append(element("h2", "", title), list);
  }
}

const namespaces = [...new Set(data.pods.map((pod) => pod.namespace))].sort();
byId("namespace").append(...namespaces.map((name) => new Option(name, name)));
byId("filters").hidden = namespaces.length < 2 && data.pods.length <= FEW_PODS;
byId("overview").hidden = !data.isLarge;
byId("setting").textContent = data.setting;
slider.max = data.steps.length - 1;
slider.value = data.start;
slider.addEventListener("input", draw);
for (const [id, event] of [["namespace", "change"], ["search", "input"]]) {
  byId(id).addEventListener(event, () => {
    view.node = null;
    draw();
  });
}
byId("more").addEventListener("click", () => {
  view.nodeLimit += 2 * NODES_AT_A_TIME;
  draw();
});
draw();
drawNotes();
