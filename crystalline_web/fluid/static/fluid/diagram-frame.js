// Runs in a sandbox that reaches no server, since Mermaid needs inline styles. It answers with a picture.
let drawn = 0;
let queue = Promise.resolve();

async function draw({ text, dark }) {
  const theme = dark ? "dark" : "neutral";
  const options = { theme, htmlLabels: false, fontFamily: "system-ui, sans-serif" };
  mermaid.initialize({ ...options, startOnLoad: false, securityLevel: "strict", suppressErrorRendering: true });
  const holder = document.createElement("div");
  holder.innerHTML = (await mermaid.render(`diagram-${drawn++}`, text)).svg;
  const svg = holder.firstElementChild;
  const { width, height } = svg.viewBox.baseVal;
  svg.setAttribute("width", width);
  svg.setAttribute("height", height);
  return new XMLSerializer().serializeToString(svg);
}

addEventListener("message", ({ data, ports: [port] }) => {
  queue = queue.then(() => draw(data)).then((svg) => port.postMessage(svg), () => port.postMessage(""));
});
