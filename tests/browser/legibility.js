// Runs before the page. `illegible()` then lists each text under 13 px or 7:1 contrast, on canvases too.
(() => {
  const painted = new Map();
  const fillText = CanvasRenderingContext2D.prototype.fillText;
  CanvasRenderingContext2D.prototype.fillText = function (text, ...place) {
    const px = Number(/([\d.]+)px/.exec(this.font)[1]) / devicePixelRatio;
    painted.set(`${this.font} ${this.fillStyle}`, { text, px, color: this.fillStyle, element: this.canvas });
    return fillText.call(this, text, ...place);
  };

  const brush = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });

  // WCAG's relative luminance of colours laid over each other, on a white window.
  function luminance(colors) {
    for (const color of ["white", ...colors]) {
      brush.fillStyle = color;
      brush.fillRect(0, 0, 1, 1);
    }
    const linear = (c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
    const [r, g, b] = [...brush.getImageData(0, 0, 1, 1).data].map((c) => linear(c / 255));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
  }

  function measure({ text, px, color, element }) {
    const styles = [];
    for (let e = element; e; e = e.parentElement) styles.unshift(getComputedStyle(e));
    const ground = styles.map((style) => style.backgroundColor);
    const [a, b] = [luminance(ground) + 0.05, luminance([...ground, color]) + 0.05];
    const faded = styles.some((style) => style.opacity !== "1" || style.filter !== "none");
    return { text, px, contrast: faded ? 0 : Math.max(a / b, b / a) };
  }

  function written() {
    const texts = [];
    for (const element of document.body.querySelectorAll("*")) {
      const own = [...element.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE);
      const text = element.matches("input, select") ? element.tagName : own.map((node) => node.data).join("");
      if (!text.trim() || !element.checkVisibility()) continue;
      for (const part of element.placeholder ? [null, "::placeholder"] : [null]) {
        const { fontSize, color } = getComputedStyle(element, part);
        texts.push({ text, px: Number.parseFloat(fontSize), color, element });
      }
    }
    return texts;
  }

  window.paintedStyles = () => painted.size;
  window.illegible = () =>
    [...written(), ...painted.values()]
      .filter(({ element }) => element.isConnected)
      .map(measure)
      .filter(({ px, contrast }) => px < 13 || contrast < 7);
})();
