// Mermaid is loaded only by a page that has a diagram, and its drawing is shown as an inert image.
{
  let frame;

  const sandbox = () =>
    (frame ??= new Promise((resolve) => {
      const element = fluid.make("iframe", { src: "/diagram-frame", className: "diagram-frame", inert: true });
      element.setAttribute("sandbox", "allow-scripts");
      element.setAttribute("aria-hidden", "true");
      element.addEventListener("load", () => resolve(element.contentWindow));
      document.body.append(element);
    }));

  const draw = async (figure) => {
    const text = figure.querySelector("pre").textContent;
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = ({ data: svg }) => {
      figure.querySelector("img, figcaption")?.remove();
      const src = `data:image/svg+xml,${encodeURIComponent(svg)}`;
      if (svg) figure.prepend(fluid.make("img", { src, alt: `Diagram: ${text}` }));
      else figure.append(fluid.make("figcaption", { textContent: "This diagram cannot be drawn." }));
    };
    (await sandbox()).postMessage({ text, dark: fluid.dark() }, "*", [port2]);
  };

  const redraw = () => document.querySelectorAll("figure.diagram").forEach(draw);
  fluid.each("figure.diagram", draw);
  document.addEventListener("fluid:theme", redraw);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
}
