// The visible region of the map, and the pan and zoom gestures that change it.
class Viewport {
  constructor(element, [mapWidth, mapHeight], onChange) {
    Object.assign(this, { element, mapWidth, mapHeight, onChange, pointers: new Map(), dragDistance: 0 });
    this.fitMap();
    element.addEventListener("wheel", (event) => {
      event.preventDefault();
      const deltaPixels = event.deltaY * (event.deltaMode ? 30 : 1);
      this.zoomBy(Math.exp(-deltaPixels * (event.ctrlKey ? 0.01 : 0.002)), event.offsetX, event.offsetY);
    }, { passive: false });
    element.addEventListener("pointerdown", (event) => {
      element.setPointerCapture(event.pointerId);
      this.pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
      this.dragDistance = 0;
    });
    element.addEventListener("pointermove", (event) => this.handleDrag(event));
    for (const type of ["pointerup", "pointercancel"]) {
      element.addEventListener(type, (event) => this.pointers.delete(event.pointerId));
    }
  }

  // The map position (x, y) is at the CSS pixel (left + scale * x, top + scale * y).
  get transform() {
    const { clientWidth: width, clientHeight: height } = this.element;
    const fitScale = 0.9 * Math.min(width / Math.max(this.mapWidth, 0.1), height / Math.max(this.mapHeight, 0.1));
    const scale = this.zoom * fitScale;
    return { width, height, scale, left: width / 2 - scale * this.centerX, top: height / 2 - scale * this.centerY };
  }

  setCenter(centerX, centerY, zoom = this.zoom) {
    Object.assign(this, { centerX, centerY, zoom });
    this.onChange();
  }

  fitMap() {
    this.setCenter(this.mapWidth / 2, this.mapHeight / 2, 1);
  }

  // The map position at the pixel (x, y), by default the center, stays fixed.
  zoomBy(factor, x = this.transform.width / 2, y = this.transform.height / 2) {
    const { width, height, scale } = this.transform;
    const zoom = Math.min(Math.max(this.zoom * factor, 0.5), 5000);
    const shift = (1 - this.zoom / zoom) / scale;
    this.setCenter(this.centerX + (x - width / 2) * shift, this.centerY + (y - height / 2) * shift, zoom);
  }

  // One pointer pans, and two pinch to zoom.
  handleDrag({ pointerId, offsetX: x, offsetY: y }) {
    if (!this.pointers.has(pointerId)) return;
    const [previousX, previousY] = this.pointers.get(pointerId);
    const pivot = [...this.pointers].find(([id]) => id !== pointerId)?.[1];
    this.pointers.set(pointerId, [x, y]);
    this.dragDistance += Math.hypot(x - previousX, y - previousY);
    if (pivot) {
      const measureDistance = (fromX, fromY) => Math.max(Math.hypot(fromX - pivot[0], fromY - pivot[1]), 1);
      this.zoomBy(measureDistance(x, y) / measureDistance(previousX, previousY), ...pivot);
    } else {
      const { scale } = this.transform;
      this.setCenter(this.centerX - (x - previousX) / scale, this.centerY - (y - previousY) / scale);
    }
  }
}
