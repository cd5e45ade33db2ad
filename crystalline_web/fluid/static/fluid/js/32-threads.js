// Writing in threads without leaving the page, and taking in what others write.
if (fluid.margin.page()) {
  const { page, anchor, activate, pin } = fluid.margin;
  const POLL_MS = 4000;
  const KEPT = ".part-text, .thread";
  // What the server sent for each block, since scripts and the reader change the blocks themselves.
  const sent = new WeakMap();
  page().querySelectorAll(KEPT).forEach((block) => sent.set(block, block.outerHTML));

  /** Shows a newer page. Unchanged blocks and unsent comments stay as they are. */
  const show = (html) => {
    const next = fluid.parse(html).querySelector(".page[data-version]");
    if (!next) return;
    const focus = document.activeElement;
    const old = new Map([...page().querySelectorAll(KEPT)].map((block) => [sent.get(block), block]));
    const drafts = [...page().querySelectorAll(".composer")].map((form) => [form, form.closest(".thread, .part").id]);
    const fresh = [];
    page().replaceWith(next);
    for (const block of next.querySelectorAll(KEPT)) {
      if (old.has(block.outerHTML)) block.replaceWith(old.get(block.outerHTML));
      else fresh.push(block) && sent.set(block, block.outerHTML);
    }
    for (const [form, id] of drafts.filter(([form]) => !form.isConnected)) {
      const home = document.getElementById(id) ?? next.querySelector(".part:has(.margin)");
      (home.querySelector(":scope > .margin") ?? home).append(form);
    }
    fresh.forEach((block) => htmx.trigger(block, "htmx:load", { elt: block }));
    focus?.focus({ preventScroll: true });
    anchor();
  };

  let asked = 0;
  const poll = async () => {
    if (document.hidden || !getSelection().isCollapsed) return;
    const mine = ++asked;
    const answer = await fetch(`${location.pathname}?since=${page().dataset.version}`).catch(() => null);
    const html = answer?.status === 200 ? await answer.text() : "";
    if (html && mine === asked) show(html);
    if (answer?.status === 404 || answer?.redirected) clearInterval(timer);
  };
  const timer = setInterval(poll, POLL_MS);
  document.addEventListener("visibilitychange", poll);

  const compose = (template, home, action, passage = {}) => {
    const form = document.getElementById(template).content.firstElementChild.cloneNode(true);
    form.setAttribute("action", action);
    Object.assign(form.dataset, passage);
    for (const [name, value] of Object.entries(passage)) form.elements[name].value = value;
    if (passage.quote) form.prepend(fluid.make("blockquote", { className: "quote", textContent: passage.quote }));
    for (const other of page().querySelectorAll(".composer")) if (!other.elements.text.value) other.remove();
    home.append(form);
    anchor();
    (form.closest(".thread") ? activate : pin)(form.closest(".margin > *"));
    form.elements.text.focus();
  };

  const open = (part, passage) =>
    compose("new-thread", part.querySelector(".margin"), part.querySelector("[data-comment]").href, passage);

  fluid.on("click", ".page [data-comment]", (link, event) => {
    event.preventDefault();
    open(link.closest(".part"));
  });

  fluid.on("click", ".page [data-reply]", (link, event) => {
    event.preventDefault();
    compose("reply", link.closest(".thread"), link.href);
  });

  const close = (form) => {
    const home = form.closest(".thread, .part");
    form.remove();
    home.querySelector("[data-reply], [data-comment]")?.focus({ preventScroll: true });
    anchor();
  };
  fluid.on("click", ".page .composer [data-cancel]", (control, event) => {
    event.preventDefault();
    close(control.closest("form"));
  });
  fluid.on("keydown", ".page .composer", (form, { key }) => key === "Escape" && !form.elements.text.value && close(form));

  /** Posts a change, and gives the page that it leads to, or null after saying why not. */
  const send = async (action, body) => {
    const headers = { "HX-Request": "true", "X-CSRFToken": fluid.csrf() };
    const answer = await fetch(action, { method: "POST", body, headers }).catch(() => null);
    const text = await answer?.text();
    asked++;
    if (answer?.redirected) return text;
    const plain = answer?.headers.get("Content-Type")?.startsWith("text/plain");
    fluid.toast(plain ? text : "That was not sent. Check that you are online and signed in.");
    return null;
  };

  fluid.on("submit", ".page .composer, #thread-action", async (form, event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    const action = event.submitter?.getAttribute("formaction") ?? form.getAttribute("action");
    form.ariaBusy = "true";
    const html = await send(action, new FormData(form, event.submitter));
    form.ariaBusy = null;
    if (!html) return;
    if (form.matches(".composer")) close(form);
    const known = new Set([...page().querySelectorAll(".thread")].map((card) => card.id));
    show(html);
    if (form.elements.quote) pin([...page().querySelectorAll(".thread")].findLast((card) => !known.has(card.id)));
  });

  const TASKS = "[data-tick] > .prose .task";
  fluid.each(TASKS, (box) => (box.disabled = false));
  fluid.on("change", TASKS, async (box) => {
    const text = box.closest("[data-tick]");
    const boxes = [...text.querySelectorAll(".task")];
    const body = new URLSearchParams({ section: text.parentElement.dataset.section, key: text.dataset.key, task: boxes.indexOf(box) + 1 });
    if (box.checked) body.set("done", "yes");
    boxes.forEach((one) => (one.disabled = true));
    const html = await send(text.dataset.tick, body);
    boxes.forEach((one) => (one.disabled = false));
    if (html) show(html);
    else box.checked = !box.checked;
  });

  const tool = fluid.make("button", { className: "button primary small selection-tool", textContent: "Comment" });
  const selected = () => {
    const range = getSelection().isCollapsed ? null : getSelection().getRangeAt(0);
    const part = range?.startContainer.parentElement?.closest(".part-text")?.closest(".part");
    return part?.querySelector("[data-comment]") ? { part, range } : null;
  };
  const commentOnSelection = () => {
    const found = selected();
    const passage = found && fluid.passages.describe(found.part, found.range);
    if (!passage) return;
    getSelection().removeAllRanges();
    open(found.part, passage);
  };
  document.addEventListener("selectionchange", () => {
    const box = selected()?.range.getBoundingClientRect();
    if (!box) return tool.remove();
    tool.style.left = `${Math.min(Math.max(box.left + box.width / 2, 60), innerWidth - 60)}px`;
    tool.style.top = `${box.bottom + scrollY}px`;
    if (!tool.isConnected) document.getElementById("main").append(tool);
  });
  tool.addEventListener("mousedown", (event) => event.preventDefault());
  tool.addEventListener("click", commentOnSelection);
  document.addEventListener("keydown", (event) => {
    if (event.key !== "c" || !fluid.shortcut(event)) return;
    event.preventDefault();
    commentOnSelection();
  });

  anchor();
  const linked = document.querySelector(".thread:target") ?? document.getElementById(location.hash.slice(1));
  if (linked?.matches(".thread")) {
    linked.querySelector("details")?.setAttribute("open", "");
    pin(linked);
    linked.scrollIntoView({ block: "center" });
  }
}
