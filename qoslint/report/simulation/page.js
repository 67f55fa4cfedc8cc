"use strict";
// Draws what page.py computed. Text only ever enters the page as text nodes.
const data = JSON.parse(document.getElementById("data").textContent);
const slider = document.getElementById("load");
const UNITS = { cpu: "m", memory: "Mi" };
const TONES = { evicted: "bad", "OOM-killed": "bad", pending: "bad", preempted: "bad", rejected: "bad", throttled: "warn" };
const HEADROOM = 1.25; // of a bar, as a multiple of allocatable
const opened = new Set();

function element(tag, classes, ...children) {
  const made = document.createElement(tag);
  if (classes) made.className = classes;
  made.append(...children);
  return made;
}

const amount = (resource, number) => (number === null ? "unbounded" : number + UNITS[resource]);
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
  if (resource === "memory") {
    made.append(element("span", "", pod.label), element("span", "", hurt || fate === "evicted" ? fate : used));
  }
  made.title = `${pod.name}, ${pod.qos}, ${used}${fate ? `, ${fate}` : ""}`;
  return placed(made, "width", step[resource][index] / full);
}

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
  const rows = [...now.kubelet, ...spared].map((index, rank) => {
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
  return table([headings, ...rows]);
}

function nodeCard(step, node, number) {
  const now = step.nodes[number];
  const count = `${node.pods.length} ${node.pods.length === 1 ? "pod" : "pods"}`;
  const details = element("details", "", element("summary", "", `${count}, and the order in which they would die`));
  const fill = () => details.children.length === 1 && details.append(podTable(step, node, now));
  details.open = opened.has(number);
  if (details.open) fill();
  details.addEventListener("toggle", () => {
    opened[details.open ? "add" : "delete"](number);
    fill();
  });
  const badges = Object.entries(step.suffering)
    .map(([harm, flags]) => [harm, node.pods.filter((pod) => flags[pod]).length])
    .filter(([, pods]) => pods)
    .map(([harm, pods]) => element("span", `badge ${TONES[harm]}`, `${pods} ${harm}`));
  return element(
    "article",
    node.pods.some((pod) => step.suffering.evicted[pod]) ? "node over" : "node",
    element("div", "title", element("h3", "", node.name), ...badges, element("p", "", node.firstEviction)),
    gauge(step, node, now, "memory"),
    gauge(step, node, now, "cpu"),
    node.pods.length ? details : "",
  );
}

function change(step, index) {
  const [fate, story] = step.fates[index] ?? ["", "another pod goes in its place"];
  return element("li", "", element("b", "", data.pods[index].name), " ", badge(fate), element("p", "", story));
}

function changes(position) {
  const items = data.steps
    .slice(0, position + 1)
    .filter((step) => step.changes.length)
    .reverse()
    .map((step) => {
      const title = step === data.steps[0] ? "From the start" : `At load ${step.load}`;
      return element("li", "", element("h3", "", title), element("ul", "", ...step.changes.map((pod) => change(step, pod))));
    });
  return items.length ? items : [element("li", "", "Nothing yet: every pod runs unharmed. Raise the load.")];
}

function draw() {
  const step = data.steps[slider.valueAsNumber];
  const totals = Object.entries(step.totals).map(([what, count]) =>
    element("li", count ? TONES[what] : "", element("b", "", count), ` ${what}`),
  );
  slider.setAttribute("aria-valuetext", `${step.load} times the usage`);
  document.getElementById("load-value").textContent = `${step.load}\u00d7`;
  document.getElementById("totals").replaceChildren(...totals);
  document.getElementById("nodes").replaceChildren(...data.nodes.map((node, number) => nodeCard(step, node, number)));
  document.getElementById("changes").replaceChildren(...changes(slider.valueAsNumber));
}

function drawNotes() {
  const footer = document.getElementById("notes");
  if (data.sweep.length) footer.append(element("h2", "", "Sweep"), table(data.sweep), element("p", "", data.sweepLegend));
  for (const [title, notes] of Object.entries(data.notes).filter(([, each]) => each.length)) {
    const list = element("ul", "");
    for (const note of notes) list.append(element("li", "", note));
    footer.append(element("h2", "", title), list);
  }
}

document.getElementById("setting").textContent = data.setting;
slider.max = data.steps.length - 1;
slider.value = data.start;
slider.addEventListener("input", draw);
draw();
drawNotes();
