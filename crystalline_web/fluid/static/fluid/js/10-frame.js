// What every screen shares. Each link and form works without this file; it only makes them quicker.
const fluid = {
  /** Calls `handle(element, event)` for each event on or inside an element that matches. */
  on(type, selector, handle) {
    document.addEventListener(type, (event) => {
      const element = event.target.closest?.(selector);
      if (element) handle(element, event);
    });
  },

  /** Calls `handle(element)` for each match, now and in whatever htmx brings later. */
  each(selector, handle) {
    htmx.onLoad((root) => {
      if (root.matches?.(selector)) handle(root);
      root.querySelectorAll?.(selector).forEach((element) => handle(element));
    });
  },

  make: (tag, properties = {}) => Object.assign(document.createElement(tag), properties),
  parse: (html) => new DOMParser().parseFromString(html, "text/html"),
  csrf: () => document.querySelector("[name=csrfmiddlewaretoken]")?.value ?? "",
  plainClick: (event) => !(event.metaKey || event.ctrlKey || event.shiftKey),

  /** Whether a key press is free to be a shortcut. */
  shortcut: (event) =>
    !(event.metaKey || event.ctrlKey || event.altKey) &&
    !event.target.closest?.("input, textarea, select, dialog[open]"),

  toast(text) {
    const line = fluid.make("p", { textContent: text });
    document.getElementById("toasts").append(line);
    setTimeout(() => line.remove(), 6000);
  },

  /** Shows an element in a modal dialog, which gives the focus back when it closes. */
  dialog(body, className = "") {
    const dialog = fluid.make("dialog", { className });
    dialog.setAttribute("aria-label", body.querySelector("h1, h2")?.textContent ?? "Dialog");
    dialog.append(body);
    dialog.addEventListener("close", () => dialog.remove());
    document.body.append(dialog);
    htmx.process(dialog);
    htmx.trigger(dialog, "htmx:load", { elt: dialog });
    dialog.showModal();
    // A question is read from its start, wherever its first control is.
    if (!body.querySelector("[autofocus]") && dialog.scrollTop) dialog.scrollTop = 0;
    return dialog;
  },
};

// A page that extends dialog.html opens over the current one when its link has data-dialog.
fluid.on("click", "a[data-dialog]", async (link, event) => {
  if (!fluid.plainClick(event)) return;
  event.preventDefault();
  const page = await fetch(link.href).then((answer) => answer.text(), () => "");
  const body = fluid.parse(page).querySelector("[data-dialog-body]");
  if (!body) return location.assign(link.href);
  body.querySelectorAll("form:not([action])").forEach((form) => form.setAttribute("action", link.href));
  const menu = link.closest("details.menu");
  if (menu) {
    menu.open = false;
    menu.querySelector("summary").focus();
  }
  fluid.dialog(body);
});

fluid.on("click", "[data-show]", ({ dataset }) => {
  fluid.dialog(document.getElementById(dataset.show).content.firstElementChild.cloneNode(true));
});

// Without scripts this stands at the top of the page.
for (const body of document.querySelectorAll("[data-dialog-now]")) {
  body.parentElement.remove();
  fluid.dialog(body);
}

fluid.on("click", "dialog [data-cancel]", (control, event) => {
  event.preventDefault();
  control.closest("dialog").close();
});

document.addEventListener("click", (event) => {
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    menu.open = menu.contains(event.target) && !event.target.closest("a[href^='#']");
  }
});

fluid.on("keydown", "details.menu[open]", (menu, event) => {
  if (event.key !== "Escape") return;
  menu.open = false;
  menu.querySelector("summary").focus();
});

fluid.on("keydown", "textarea", (field, event) => {
  if (event.key !== "Enter" || !(event.metaKey || event.ctrlKey)) return;
  event.preventDefault();
  field.form?.requestSubmit();
});

fluid.on("click", "[data-theme-switch]", () => {
  const root = document.documentElement;
  root.dataset.theme = fluid.dark() ? "light" : "dark";
  document.cookie = `theme=${root.dataset.theme}; path=/; max-age=31536000; samesite=lax`;
  document.dispatchEvent(new Event("fluid:theme"));
});

fluid.dark = () => {
  const chosen = document.documentElement.dataset.theme;
  return chosen ? chosen === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
};

fluid.on("click", "[data-copy]", async (button) => {
  const source = button.parentElement.querySelector("pre");
  getSelection().selectAllChildren(source);
  await navigator.clipboard?.writeText(source.textContent).then(() => fluid.toast("Copied."), () => {});
});

// The last count stands in until the new one is here, so that it does not blink from page to page.
fluid.count = async (badge) => {
  const url = badge.dataset.count;
  badge.textContent = sessionStorage.getItem(url) ?? "";
  const answer = await fetch(url).catch(() => null);
  const text = answer?.ok && !answer.redirected ? await answer.text().catch(() => null) : null;
  if (text !== null) sessionStorage.setItem(url, (badge.textContent = text.trim()));
};

// That something worked is said in passing, where it is seen however far the page has scrolled.
for (const notice of document.querySelectorAll(".main > .notice.success[role=status]")) {
  notice.hidden = true;
  fluid.toast(notice.textContent);
  notice.textContent = "";
}

// Among many domains or pages, the open one is kept in sight.
{
  const list = document.querySelector(".sidebar-scroll");
  const here = list?.querySelector("[aria-current]") ?? list?.querySelector(".open");
  if (here && here.offsetTop > list.clientHeight) list.scrollTop = here.offsetTop - list.clientHeight / 2;
}
fluid.each("[data-count]", fluid.count);

{
  const UNITS = [["minute", 60, 3600], ["hour", 3600, 86400], ["day", 86400, 14 * 86400]];
  const relative = new Intl.RelativeTimeFormat("en");
  const day = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium" });
  const exact = new Intl.DateTimeFormat(undefined, { dateStyle: "full", timeStyle: "short" });
  fluid.each("time[datetime]", (element) => {
    const at = new Date(element.dateTime);
    const seconds = (at - Date.now()) / 1000;
    const [unit, length] = UNITS.find(([, , most]) => Math.abs(seconds) < most) ?? [];
    element.title = exact.format(at);
    if (Math.abs(seconds) < 60) element.textContent = "just now";
    else element.textContent = unit ? relative.format(Math.trunc(seconds / length), unit) : day.format(at);
  });
}

document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (detail.verb !== "get") detail.headers["X-CSRFToken"] = fluid.csrf();
});

// A refusal reaches htmx as one plain sentence.
document.addEventListener("htmx:responseError", ({ detail: { xhr } }) => {
  const plain = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
  fluid.toast(plain ? xhr.responseText : "That did not work. Try again in a moment.");
});
document.addEventListener("htmx:sendError", () => fluid.toast("The server cannot be reached just now."));
