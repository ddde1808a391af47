// Blends marker sprites into a pixel buffer. Canvas paths are too slow for panning 100,000 points.
class PointRenderer {
  constructor(canvas) {
    this.context = canvas.getContext("2d");
    this.scratch = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
  }

  // Returns the RGBA bytes of a CSS color as one 32-bit integer.
  packColor(color) {
    this.scratch.fillStyle = color;
    this.scratch.fillRect(0, 0, 1, 1);
    return new Uint32Array(this.scratch.getImageData(0, 0, 1, 1).data.buffer)[0];
  }

  // Returns the pixels that a marker covers, as buffer offsets from its center, with alphas out of 256.
  rasterizeSprite({ shape, color }, radius, halfSize, stride) {
    const { scratch } = this;
    const size = 2 * halfSize + 1;
    scratch.canvas.width = scratch.canvas.height = size;
    scratch.setTransform(radius, 0, 0, radius, size / 2, size / 2);
    scratch.fill(new Path2D(shape));
    scratch.resetTransform();
    const bytes = scratch.getImageData(0, 0, size, size).data;
    const offsets = [], alphas = [];
    for (let index = 0; index < size * size; index++) {
      const alpha = bytes[4 * index + 3];
      if (alpha < 16) continue;
      offsets.push((Math.floor(index / size) - halfSize) * stride + (index % size) - halfSize);
      alphas.push(alpha * 0.9);
    }
    return { offsets: Int32Array.from(offsets), alphas: Int32Array.from(alphas), color: this.packColor(color) };
  }

  // `markerIndexes` has each point's index into `markers`, or -1 if the point is hidden.
  drawPoints({ width, height, scale, left, top }, positions, markerIndexes, markers, radius, backgroundColor) {
    const { canvas } = this.context;
    const ratio = devicePixelRatio;
    const pixelWidth = Math.round(width * ratio), pixelHeight = Math.round(height * ratio);
    const halfSize = Math.ceil(1.5 * radius * ratio);
    // The margin around the buffer avoids a bounds check for each pixel.
    const margin = 2 * halfSize;
    const stride = pixelWidth + 2 * margin;
    if (canvas.width !== pixelWidth || canvas.height !== pixelHeight) Object.assign(canvas, { width: pixelWidth, height: pixelHeight });
    if (this.image?.width !== stride || this.image.height !== pixelHeight + 2 * margin) {
      this.image = new ImageData(stride, pixelHeight + 2 * margin);
    }
    const pixels = new Uint32Array(this.image.data.buffer).fill(this.packColor(backgroundColor));
    const cacheKey = [radius, ratio, stride, backgroundColor].join();
    if (this.cacheKey !== cacheKey) {
      this.cacheKey = cacheKey;
      this.sprites = markers.map((marker) => this.rasterizeSprite(marker, radius * ratio, halfSize, stride));
    }
    for (let point = 0; point < markerIndexes.length; point++) {
      const x = Math.floor((left + scale * positions[2 * point]) * ratio);
      const y = Math.floor((top + scale * positions[2 * point + 1]) * ratio);
      if (markerIndexes[point] < 0 || x < -halfSize || y < -halfSize || x >= pixelWidth + halfSize || y >= pixelHeight + halfSize) continue;
      const { offsets, alphas, color } = this.sprites[markerIndexes[point]];
      const center = (y + margin) * stride + x + margin;
      for (let index = 0; index < offsets.length; index++) {
        const destination = pixels[center + offsets[index]];
        const alpha = alphas[index], inverseAlpha = 256 - alpha;
        const redAndBlue = (Math.imul(color & 0xff00ff, alpha) + Math.imul(destination & 0xff00ff, inverseAlpha)) >>> 8;
        const green = ((color & 0xff00) * alpha + (destination & 0xff00) * inverseAlpha) >>> 8;
        pixels[center + offsets[index]] = 0xff000000 | (redAndBlue & 0xff00ff) | (green & 0xff00);
      }
    }
    this.context.putImageData(this.image, -margin, -margin);
  }
}

