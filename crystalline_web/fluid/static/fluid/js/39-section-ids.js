// A page's id lines tie sources and threads to their sections. The editor keeps them out of sight, follows
// each one's place through every edit, and puts them back wherever the text leaves the field.
fluid.withoutIds = (field, insert) => {
  const ID_LINE = /^\n<!-- r:([0-9a-f]{4,16}) -->(?=\n|$)/;
  // Each has an id, its heading's line, and `at`: where the id line would stand, or null while it is deleted.
  let marks = [];
  let known = "";

  /** The `##` lines outside code. */
  const headings = (text) => {
    const found = [];
    let fence = "";
    for (const { 0: line, 1: run, 2: rest, index } of text.matchAll(/^(?: {0,3}(```+|~~~+)(.*)|##(?:[ \t].*)?)$/gm)) {
      if (fence) fence = run?.startsWith(fence) && !rest.trim() ? "" : fence;
      else if (run) fence = rest.includes("`") ? "" : run;
      else found.push({ line, start: index, end: index + line.length });
    }
    return found;
  };

  const parse = (whole) => {
    const found = [];
    let [text, from] = ["", 0];
    for (const { line, end } of headings(whole)) {
      const [idLine, id] = ID_LINE.exec(whole.slice(end, end + 40)) ?? [];
      if (!id) continue;
      text += whole.slice(from, end);
      found.push({ id, line, at: text.length });
      from = end + idLine.length;
    }
    return [text + whole.slice(from), found];
  };

  /** Each heading with the first mark in its section. One with none takes the mark that it had before. */
  const owners = () => {
    const found = headings(known);
    for (const mark of marks.filter(({ at }) => at !== null).sort((a, b) => a.at - b.at)) {
      const heading = found.findLast(({ start }) => start <= mark.at);
      if (heading) heading.mark ??= mark;
    }
    const free = new Set(marks);
    for (const { mark } of found) free.delete(mark);
    for (const heading of found.filter(({ mark }) => !mark)) {
      heading.mark = [...free].find(({ line }) => line === heading.line);
      if (free.delete(heading.mark)) heading.mark.at = heading.end;
    }
    return found.filter(({ mark }) => mark);
  };

  /** A mark goes only with the start of its section's text, so a heading can be typed over. */
  const replaced = (start, end, length) => {
    for (const mark of marks.filter(({ at }) => at !== null && at >= start)) {
      const below = known.slice(mark.at).trimStart();
      if (mark.at >= end) mark.at += length - (end - start);
      else mark.at = /^(?!## )./.test(below) && end <= known.length - below.length ? start + length : null;
    }
  };

  /** Takes in what has changed. The caret, which stands after it, settles where among equal text it was. */
  const follow = () => {
    const now = field.value;
    const most = Math.min(now.length, known.length);
    let [head, tail] = [0, 0];
    while (tail < Math.min(most, now.length - field.selectionEnd) && now.at(-1 - tail) === known.at(-1 - tail)) tail++;
    while (head + tail < most && now[head] === known[head]) head++;
    while (head + tail < most && now.at(-1 - tail) === known.at(-1 - tail)) tail++;
    replaced(head, known.length - tail, now.length - tail - head);
    known = now;
    for (const { mark, line } of owners()) mark.line = line;
  };

  const read = (from = 0, to = field.value.length) => {
    follow();
    let text = "";
    for (const { start, end, mark } of owners()) {
      if (start < from || end >= to + (to === known.length)) continue;
      text += `${known.slice(from, end)}\n<!-- r:${mark.id} -->`;
      from = end;
    }
    return text + known.slice(from, to);
  };

  const write = (whole) => {
    [known, marks] = parse(whole);
    field.value = known;
  };

  field.addEventListener("input", follow);
  field.form.addEventListener("formdata", ({ formData }) => formData.set(field.name, read()));
  for (const type of ["copy", "cut"]) {
    field.addEventListener(type, (event) => {
      const { selectionStart: start, selectionEnd: end } = field;
      const text = read(start, end);
      if (text.length === end - start) return;
      event.preventDefault();
      event.clipboardData.setData("text/plain", text);
      if (type === "cut") insert("");
    });
  }
  field.addEventListener("paste", (event) => {
    const [text, brought] = parse(event.clipboardData.getData("text/plain").replace(/\r\n?/g, "\n"));
    if (!brought.length) return;
    event.preventDefault();
    const { selectionStart: start, selectionEnd: end } = field;
    // A copy of a section that stays is a new section.
    const staying = owners().filter((one) => one.end < start || one.start >= end).map(({ mark }) => mark.id);
    const moved = brought.filter(({ id }) => !staying.includes(id));
    insert(text);
    marks = marks.filter(({ id }) => !moved.some((one) => one.id === id));
    for (const mark of marks) if (moved.some(({ at }) => start + at === mark.at)) mark.at = null;
    marks.push(...moved.map((mark) => ({ ...mark, at: start + mark.at })));
    field.dispatchEvent(new Event("input", { bubbles: true }));
  });

  write(field.defaultValue);
  return { read, write };
};
