// The page's state, side panel and selection overlay. Node names are inserted only as text, never as HTML.
const getElement = (id) => document.getElementById(id);
const data = JSON.parse(getElement("data").textContent);
const pointCount = data.names.length;
const MAX_EDGE_ROWS = 200;
const MAX_SEARCH_RESULTS = 12;
// A pointer that moves this many pixels or more is dragging, not clicking.
const DRAG_THRESHOLD = 5;

const isEntryEnabled = data.legend.map(() => true);
// These two arrays are in draw order.
const orderedPositions = Float32Array.from(data.drawOrder.flatMap(getPosition));
const orderedMarkerIndexes = new Int16Array(pointCount);
let selectedPoint = null;
let isRedrawPending = false;
// The lowercase display names, computed on the first search.
let searchIndex;

const overlay = getElement("overlay");
const renderer = new PointRenderer(getElement("points"));
const viewport = new Viewport(overlay, data.size, requestRedraw);

function getPosition(point) {
  return [data.positions[2 * point], data.positions[2 * point + 1]];
}

function formatName(point) {
  return data.titles[point] ? `${data.titles[point]} (${data.names[point]})` : data.names[point];
}

function formatGroups(point) {
  const names = data.groups[point].map((group) => data.groupNames[group]);
  return names.length ? `${data.groupKind}: ${names.join(", ")}` : "no label";
}

function getThemeColor(property) {
  return getComputedStyle(document.documentElement).getPropertyValue(property).trim();
}

// The radius is rounded to a quarter pixel, so that cached sprites are reused while zooming.
function computeMarkerRadius() {
  const { width, height } = viewport.transform;
  const radius = (0.2 * Math.min(width, height) * viewport.zoom ** 0.6) / Math.sqrt(pointCount);
  return Math.round(4 * Math.min(Math.max(radius, 1), 7)) / 4;
}

function requestRedraw() {
  if (!isRedrawPending) requestAnimationFrame(drawFrame);
  isRedrawPending = true;
}

function drawFrame() {
  isRedrawPending = false;
  const foreground = getThemeColor("--foreground");
  const markers = data.legend.map(({ marker }) => (marker.color === data.foregroundColor ? { ...marker, color: foreground } : marker));
  renderer.drawPoints(viewport.transform, orderedPositions, orderedMarkerIndexes, markers, computeMarkerRadius(), getThemeColor("--background"));
  drawSelection(foreground);
}

// Draws lines for the selected point's edges, and rings around it and its nearest neighbors.
function drawSelection(color) {
  const context = overlay.getContext("2d");
  if (selectedPoint === null) return context.reset();
  const { width, height, scale, left, top } = viewport.transform;
  Object.assign(overlay, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  context.scale(devicePixelRatio, devicePixelRatio);
  const toPixel = (point) => [left + scale * data.positions[2 * point], top + scale * data.positions[2 * point + 1]];
  const drawRing = (point, padding, lineWidth) => {
    Object.assign(context, { lineWidth, globalAlpha: 1 }).beginPath();
    context.arc(...toPixel(point), computeMarkerRadius() + padding, 0, 2 * Math.PI);
    context.stroke();
  };
  Object.assign(context, { strokeStyle: color, globalAlpha: 0.4 });
  for (const neighbor of data.edges?.[selectedPoint] ?? []) {
    context.moveTo(...toPixel(selectedPoint));
    context.lineTo(...toPixel(neighbor));
  }
  context.stroke();
  data.nearest[selectedPoint]?.forEach((point) => drawRing(point, 2.5, 1.2));
  drawRing(selectedPoint, 5, 3);
}

// Returns the visible point nearest to the pointer, or null if no marker is within 6 pixels.
function findPointAt({ offsetX, offsetY }) {
  const { scale, left, top } = viewport.transform;
  let nearestPoint = null;
  let minSquaredDistance = (computeMarkerRadius() + 6) ** 2;
  for (let index = 0; index < pointCount; index++) {
    const dx = left + scale * orderedPositions[2 * index] - offsetX;
    const dy = top + scale * orderedPositions[2 * index + 1] - offsetY;
    const squaredDistance = dx ** 2 + dy ** 2;
    if (squaredDistance <= minSquaredDistance && orderedMarkerIndexes[index] >= 0) {
      nearestPoint = data.drawOrder[index];
      minSquaredDistance = squaredDistance;
    }
  }
  return nearestPoint;
}

function createTextElement(tag, textContent) {
  return Object.assign(document.createElement(tag), { textContent });
}

function createRow(marker, text, detail, onclick) {
  const [icon, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  icon.setAttribute("viewBox", "-1.5 -1.5 3 3");
  path.setAttribute("d", marker.shape);
  path.setAttribute("fill", marker.color);
  icon.append(path);
  const button = Object.assign(document.createElement("button"), { onclick, title: text });
  button.append(icon, createTextElement("span", text), createTextElement("small", detail));
  return button;
}

function createPointRow(point, detail = "") {
  const { marker } = data.legend[data.legendIndexes[point][0]];
  return createRow(marker, formatName(point), detail, () => {
    selectPoint(point);
    viewport.setCenter(...getPosition(point), Math.max(viewport.zoom, Math.sqrt(pointCount) / 20));
  });
}

// A `point` of null clears the selection.
function selectPoint(point) {
  selectedPoint = point;
  getElement("node").hidden = point === null;
  requestRedraw();
  if (point === null) return;
  getElement("name").textContent = formatName(point);
  getElement("labels").textContent = formatGroups(point);
  const formatCosine = (rank) => (data.cosinesInThousandths[point][rank] / 1000).toFixed(3);
  const nearestRows = (data.nearest[point] ?? []).map((neighbor, rank) => createPointRow(neighbor, formatCosine(rank)));
  getElement("nearest").replaceChildren(...nearestRows);
  if (!data.edges) return;
  const neighbors = data.edges[point].slice(0, MAX_EDGE_ROWS);
  const degree = data.degrees[point];
  const suffix = neighbors.length < degree ? `, ${neighbors.length} listed` : "";
  getElement("degree").textContent = `Edges (lines): ${degree.toLocaleString("en")}${suffix}`;
  getElement("edges").replaceChildren(...neighbors.map((neighbor) => createPointRow(neighbor)));
}

// Lists an exact match first, then case-insensitive substring matches in ascending order of length.
function updateSearchResults() {
  const input = getElement("search").value;
  const query = input.trim().toLowerCase();
  if (!query) return getElement("matches").replaceChildren();
  searchIndex ??= data.names.map((_, point) => formatName(point).toLowerCase());
  const getSortKey = (point) => (data.names[point] === input ? 0 : searchIndex[point].length);
  const matches = data.drawOrder.filter((point) => searchIndex[point].includes(query));
  matches.sort((a, b) => getSortKey(a) - getSortKey(b) || a - b);
  const rows = matches.slice(0, MAX_SEARCH_RESULTS).map((point) => createPointRow(point));
  const omittedCount = matches.length - rows.length;
  if (!matches.length) rows.push(createTextElement("small", "No node on this map has that name."));
  if (omittedCount) rows.push(createTextElement("small", `and ${omittedCount.toLocaleString("en")} more`));
  getElement("matches").replaceChildren(...rows);
}

// Sets each legend entry to `getState(isEnabled, index)`. A point uses the marker of its first enabled entry.
function updateLegend(getState) {
  isEntryEnabled.forEach((isEnabled, index) => {
    isEntryEnabled[index] = getState(isEnabled, index);
    getElement("legend").children[index].setAttribute("aria-pressed", isEntryEnabled[index]);
  });
  data.drawOrder.forEach((point, index) => {
    orderedMarkerIndexes[index] = data.legendIndexes[point].find((entry) => isEntryEnabled[entry]) ?? -1;
  });
  requestRedraw();
}

function updateTooltip(event) {
  const point = event.buttons ? null : findPointAt(event);
  const tooltip = getElement("tip");
  tooltip.hidden = point === null;
  overlay.style.cursor = point === null ? "" : "pointer";
  if (point === null) return;
  tooltip.textContent = `${formatName(point)}\n${formatGroups(point)}`;
  // Measure the tooltip at the origin, where the container does not make it wrap.
  tooltip.style.left = tooltip.style.top = 0;
  const computeOffset = (pointer, size, limit) => `${Math.max(pointer + 14 + size < limit ? pointer + 14 : pointer - 14 - size, 0)}px`;
  const { width, height } = viewport.transform;
  Object.assign(tooltip.style, {
    left: computeOffset(event.offsetX, tooltip.offsetWidth, width),
    top: computeOffset(event.offsetY, tooltip.offsetHeight, height),
  });
}

getElement("kind").textContent = `${data.groupKind}s`;
data.legend.forEach(({ marker, name, pointCount }, entryIndex) => {
  const toggleEntry = () => updateLegend((isEnabled, index) => (index === entryIndex ? !isEnabled : isEnabled));
  getElement("legend").append(createRow(marker, name, pointCount.toLocaleString("en"), toggleEntry));
});
updateLegend(() => true);
getElement("all").onclick = () => updateLegend(() => true);
getElement("none").onclick = () => updateLegend(() => false);
getElement("zoom-in").onclick = () => viewport.zoomBy(1.6);
getElement("zoom-out").onclick = () => viewport.zoomBy(1 / 1.6);
getElement("fit").onclick = () => viewport.fitMap();
getElement("theme").onclick = () => {
  const root = document.documentElement;
  root.dataset.theme = getComputedStyle(root).colorScheme === "dark" ? "light" : "dark";
  requestRedraw();
};
getElement("search").oninput = updateSearchResults;
// Unlike an `on...` handler, a listener that returns false does not cancel the event.
getElement("search").addEventListener("keydown", ({ key }) => key === "Enter" && getElement("matches").querySelector("button")?.click());
overlay.onpointermove = updateTooltip;
overlay.onpointerleave = () => (getElement("tip").hidden = true);
overlay.addEventListener("click", (event) => viewport.dragDistance < DRAG_THRESHOLD && selectPoint(findPointAt(event)));
document.addEventListener("keydown", ({ key }) => key === "Escape" && selectPoint(null));
matchMedia("(prefers-color-scheme: dark)").onchange = requestRedraw;
new ResizeObserver(requestRedraw).observe(overlay);
