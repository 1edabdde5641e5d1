/** The stack as a PNG: its canvases, with their keys and a title. */

import { setFont } from "../ui/plot";
import { save } from "./download";

const LINE_PX = 20;
const MARGIN_PX = 10;

export function savePicture(stack: HTMLElement, title: string[], name: string): void {
  const scale = devicePixelRatio;
  const rows = [...stack.querySelectorAll("figure")];
  const titlePx = (title.length + 1) * LINE_PX;
  const canvas = document.createElement("canvas");
  canvas.width = (stack.offsetWidth + MARGIN_PX) * scale;
  canvas.height = rows.reduce((height, row) => height + row.offsetHeight, titlePx) * scale;
  const ctx = canvas.getContext("2d") as CanvasRenderingContext2D;
  ctx.fillRect(0, 0, canvas.width, canvas.height);
  setFont(ctx);
  const write = (text: string, color: string, x: number, y: number, width: number) => {
    ctx.fillStyle = color;
    ctx.fillText(text, x * scale, y * scale, width * scale);
  };

  for (const [i, line] of title.entries()) {
    write(line, "#f2f2f2", MARGIN_PX, (i + 0.8) * LINE_PX, stack.offsetWidth - MARGIN_PX);
  }
  let top = titlePx;
  for (const row of rows) {
    const origin = row.getBoundingClientRect();
    for (const part of row.querySelectorAll<HTMLElement>("canvas, figcaption :is(span, b, abbr)")) {
      const box = part.getBoundingClientRect();
      const [x, y] = [box.left - origin.left, top + box.top - origin.top];
      if (part instanceof HTMLCanvasElement)
        ctx.drawImage(part, Math.round(x * scale), Math.round(y * scale));
      else write(part.textContent, getComputedStyle(part).color, x, y + box.height / 2, box.width + 1);
    }
    top += row.offsetHeight;
  }
  for (const cursor of stack.querySelectorAll<HTMLElement>(".cursor")) {
    const x =
      cursor.getBoundingClientRect().left - stack.getBoundingClientRect().left + cursor.offsetWidth / 2;
    write(cursor.textContent, "#f2f2f2", x + 3, titlePx - 7, LINE_PX);
    ctx.fillRect(Math.round(x * scale), (titlePx - MARGIN_PX) * scale, scale, canvas.height);
  }

  canvas.toBlob((blob) => {
    const url = URL.createObjectURL(blob as Blob);
    save(url, name);
    setTimeout(() => URL.revokeObjectURL(url), 60_000);
  });
}
