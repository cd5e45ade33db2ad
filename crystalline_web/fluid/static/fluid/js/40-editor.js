// The editor: drafts that survive a reload, formatting, and files pasted or dropped into the text.
{
  const PREFIX = "draft ";
  // A draft is let go only once the server has said that it was saved.
  if (document.querySelector(".main > .notice.success")) localStorage.removeItem(sessionStorage.getItem("sent"));
  if (!document.querySelector("[data-keeps-draft]")) sessionStorage.removeItem("sent");
  fluid.on("submit", "form[action='/logout']", () => {
    for (const key of Object.keys(localStorage)) if (key.startsWith(PREFIX)) localStorage.removeItem(key);
    sessionStorage.clear();
  });

  const form = document.querySelector("form[data-draft]");
  if (form) {
    const key = PREFIX + form.dataset.draft;
    const text = form.elements.text;
    const editor = text.closest(".editor");
    const plain = () => [...form.elements].filter((one) => one.name && !/csrf/.test(one.name) && !["q", "source", "confirmed"].includes(one.name));

    /** Replaces a range in a way that Undo can take back. */
    const insert = (content, start = text.selectionStart, end = text.selectionEnd) => {
      text.focus();
      text.setSelectionRange(start, end);
      document.execCommand(content ? "insertText" : "delete", false, content);
    };
    const ids = "wholePage" in form.dataset ? fluid.withoutIds(text, insert) : null;

    const remember = () => {
      const values = Object.fromEntries(plain().map((one) => [one.name, one.value]));
      if (ids) values.text = ids.read();
      const ticked = [...form.querySelectorAll(".chosen-sources :checked")].map((box) => box.value);
      try {
        localStorage.setItem(key, JSON.stringify({ values, ticked }));
      } catch {
        fluid.toast("This text is too large to keep as a draft. Save it before you leave.");
      }
    };

    const restore = ({ values, ticked }) => {
      for (const one of plain()) one.value = values[one.name] ?? one.value;
      ids?.write(text.value);
      const chosen = form.querySelector(".chosen-sources");
      const boxes = [...form.querySelectorAll(".chosen-sources input")];
      for (const box of boxes) box.checked = ticked.includes(box.value);
      for (const value of ticked.filter((one) => !boxes.some((box) => box.value === one))) {
        const label = fluid.make("label", { className: "check" });
        label.append(fluid.make("input", { type: "checkbox", name: "source", value, checked: true }), value);
        chosen?.append(label);
      }
      form.querySelector("[data-draft-notice]").hidden = false;
    };

    const draft = localStorage.getItem(key);
    if ("unsaved" in form.dataset) remember();
    else if (draft) restore(JSON.parse(draft));
    form.addEventListener("input", remember);
    form.addEventListener("submit", () => sessionStorage.setItem("sent", key));
    fluid.on("click", "[data-discard]", () => {
      localStorage.removeItem(key);
      form.reset();
      location.replace(location.pathname + location.search);
    });

    // A ticked search result joins the section's sources, so that the next search does not drop it.
    fluid.on("change", ".found-sources input", (box) => {
      const chosen = form.querySelector(".chosen-sources");
      for (const other of chosen.querySelectorAll("input")) if (other.value === box.value) other.closest("label").remove();
      chosen.append(box.closest("label"));
      box.focus();
      remember();
    });
    fluid.on("keydown", ".picker [type=search]", (_, event) => event.key === "Enter" && event.preventDefault());

    const lineStart = () => text.value.slice(0, text.selectionStart).lastIndexOf("\n") + 1;

    fluid.on("click", "[data-wrap]", ({ dataset: { wrap, close = wrap } }) => {
      const { selectionStart: start, selectionEnd: end } = text;
      insert(wrap + text.value.slice(start, end) + close);
      text.setSelectionRange(start + wrap.length, end + wrap.length);
    });
    fluid.on("click", "[data-prefix]", ({ dataset: { prefix } }) => {
      insert(text.value.slice(lineStart(), text.selectionEnd).replace(/^/gm, prefix), lineStart());
    });
    fluid.on("click", "[data-show-preview]", (button) => (button.ariaPressed = editor.classList.toggle("previewing")));

    // Down a long text, the toolbar takes over from the button at the top.
    new IntersectionObserver((seen) => (editor.querySelector("[data-in-reach]").hidden = seen.at(-1).isIntersecting), {
      rootMargin: "-56px 0px 0px",
    }).observe(form.querySelector(".page-head .primary"));

    const continueList = (event) => {
      const line = text.value.slice(lineStart(), text.selectionStart);
      const [marker, indent, number, task] = /^(\s*)(?:[-*]|(\d+)\.) (\[[ x]\] )?/.exec(line) ?? [];
      if (!marker) return;
      event.preventDefault();
      if (line === marker) insert("", lineStart());
      else insert(`\n${indent}${number ? `${+number + 1}.` : marker.trim()[0]} ${task ? "[ ] " : ""}`);
    };
    text.addEventListener("keydown", (event) => {
      const command = event.metaKey || event.ctrlKey;
      const tool = command && [...editor.querySelectorAll("[data-key]")].find((one) => one.dataset.key === event.key);
      if (tool || (command && event.key === "s")) {
        event.preventDefault();
        return tool ? tool.click() : form.requestSubmit();
      }
      if (event.key === "Enter" && !command && !event.shiftKey && !event.isComposing) continueList(event);
    });

    const attach = async (files) => {
      if (!text.dataset.upload) return fluid.toast("Only an editor can attach files.");
      for (const file of files) {
        const body = new FormData();
        body.append("file", file);
        body.append("path", form.elements.path?.value ?? "");
        const headers = { "X-CSRFToken": fluid.csrf(), "HX-Request": "true" };
        const answer = await fetch(text.dataset.upload, { method: "POST", body, headers }).catch(() => null);
        const kind = answer?.headers.get("Content-Type") ?? "";
        if (kind.includes("json")) insert((await answer.json()).markdown);
        else fluid.toast(kind.startsWith("text/plain") ? await answer.text() : `${file.name} could not be attached.`);
      }
    };
    // A word processor offers a picture of the copied text as well, and the text is what is meant.
    text.addEventListener("paste", (event) => {
      const { files, types } = event.clipboardData;
      if (!files.length || (types.includes("text/plain") && types.includes("text/html"))) return;
      event.preventDefault();
      attach([...files]);
    });
    for (const type of ["dragover", "dragleave", "drop"]) {
      editor.addEventListener(type, (event) => {
        if (!event.dataTransfer.types.includes("Files")) return;
        event.preventDefault();
        editor.classList.toggle("dropping", type === "dragover");
        if (type === "drop") attach([...event.dataTransfer.files]);
      });
    }
    fluid.on("click", "[data-attach]", () => {
      const picker = fluid.make("input", { type: "file", multiple: true, onchange: () => attach([...picker.files]) });
      picker.click();
    });
  }
}
