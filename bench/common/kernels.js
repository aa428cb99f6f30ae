// Ordinary synchronous code in many shapes, to price preemption. Each export takes a size and returns a checksum.
// Only exactly rounded arithmetic is used (no sin, pow or exp), so checksums are the same on every platform.

/** The Park–Miller generator: its products stay below 2^53, so they are exact. */
function nextRandom(state) {
  return (state * 48271) % 2147483647;
}

function randomIntegers(length, bound) {
  const values = new Int32Array(length);
  let state = 1;
  for (let i = 0; i < length; i++) {
    state = nextRandom(state);
    values[i] = state % bound;
  }
  return values;
}

function randomWords(count) {
  return Array.from(randomIntegers(count, 5000), (n) => (n * n).toString(36));
}

export function dotProduct(rounds) {
  const a = Float64Array.from(randomIntegers(10_000, 100));
  const b = a.slice().reverse();
  let sum = 0;
  for (let round = 0; round < rounds; round++) {
    for (let i = 0; i < a.length; i++) sum += a[i] * b[i];
  }
  return sum;
}

export function matrixMultiply(n) {
  const a = Float64Array.from(randomIntegers(n * n, 10));
  const b = a.slice().reverse();
  const product = new Float64Array(n * n);
  for (let row = 0; row < n; row++) {
    for (let column = 0; column < n; column++) {
      let sum = 0;
      for (let k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
      product[row * n + column] = sum;
    }
  }
  return product.reduce((total, value) => total + value, 0);
}

export function sieve(limit) {
  const composite = new Uint8Array(limit + 1);
  let primes = 0;
  for (let n = 2; n <= limit; n++) {
    if (composite[n]) continue;
    primes++;
    for (let multiple = 2 * n; multiple <= limit; multiple += n) composite[multiple] = 1;
  }
  return primes;
}

export function mandelbrot(side) {
  let total = 0;
  for (let row = 0; row < side; row++) {
    for (let column = 0; column < side; column++) {
      const real = (3 * column) / side - 2;
      const imaginary = (3 * row) / side - 1.5;
      let x = 0;
      let y = 0;
      let steps = 0;
      while (steps < 200 && x * x + y * y <= 4) {
        const nextX = x * x - y * y + real;
        y = 2 * x * y + imaginary;
        x = nextX;
        steps++;
      }
      total += steps;
    }
  }
  return total;
}

function advance(bodies, dt) {
  for (let i = 0; i < bodies.length; i++) {
    const a = bodies[i];
    for (let j = i + 1; j < bodies.length; j++) {
      const b = bodies[j];
      const dx = a.x - b.x;
      const dy = a.y - b.y;
      const squared = dx * dx + dy * dy + 0.01;
      const pull = dt / (squared * Math.sqrt(squared));
      a.vx -= dx * b.mass * pull;
      a.vy -= dy * b.mass * pull;
      b.vx += dx * a.mass * pull;
      b.vy += dy * a.mass * pull;
    }
  }
  for (const body of bodies) {
    body.x += dt * body.vx;
    body.y += dt * body.vy;
  }
}

export function nBody(steps) {
  const bodies = [1, 2, 3, 4, 5].map((n) => ({ x: n + 0.5, y: 0.25 * n * n, vx: 0.1, vy: 0.3 - n / 7, mass: n / 3 }));
  for (let step = 0; step < steps; step++) advance(bodies, 0.001);
  return Math.round(1000 * bodies.reduce((sum, body) => sum + body.x + body.y, 0));
}

export function fib(n) {
  return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

function sortRange(values, low, high) {
  if (low >= high) return;
  const pivot = values[(low + high) >> 1];
  let left = low;
  let right = high;
  while (left <= right) {
    while (values[left] < pivot) left++;
    while (values[right] > pivot) right--;
    if (left <= right) {
      const held = values[left];
      values[left++] = values[right];
      values[right--] = held;
    }
  }
  sortRange(values, low, right);
  sortRange(values, left, high);
}

export function quicksort(length) {
  const values = randomIntegers(length, 1_000_000);
  sortRange(values, 0, length - 1);
  return values.reduce((hash, value) => (hash * 31 + value) | 0, 0);
}

class Tree {
  constructor(depth) {
    this.left = depth > 0 ? new Tree(depth - 1) : null;
    this.right = depth > 0 ? new Tree(depth - 1) : null;
  }

  count() {
    return this.left === null ? 1 : 1 + this.left.count() + this.right.count();
  }
}

export function binaryTrees(trees) {
  let nodes = 0;
  for (let i = 0; i < trees; i++) nodes += new Tree(12).count();
  return nodes;
}

export function stringScan(rounds) {
  const text = randomWords(20_000).join(" ");
  let checksum = 0;
  for (let round = 0; round < rounds; round++) {
    let hash = round;
    for (let i = 0; i < text.length; i++) {
      const code = text.charCodeAt(i);
      if (code === 32) {
        checksum = (checksum + hash) | 0;
        hash = round;
      } else {
        hash = Math.imul(hash ^ code, 16777619);
      }
    }
  }
  return checksum;
}

export function wordCount(rounds) {
  const words = randomWords(50_000);
  const counts = new Map();
  for (let round = 0; round < rounds; round++) {
    for (const word of words) counts.set(word, (counts.get(word) ?? 0) + 1);
  }
  let checksum = 0;
  for (const [word, count] of counts) checksum += word.length * count;
  return checksum;
}

export function arrayCallbacks(rounds) {
  const values = Array.from(randomIntegers(2000, 1000));
  let total = 0;
  for (let round = 0; round < rounds; round++) {
    total += values
      .map((value) => value + round)
      .filter((value) => value % 3 !== 0)
      .reduce((sum, value) => sum + value, 0);
  }
  return total;
}

export function forOf(rounds) {
  const orders = Array.from(randomIntegers(5000, 500), (price, i) => ({ price, quantity: i % 7 }));
  let total = 0;
  for (let round = 0; round < rounds; round++) {
    for (const { price, quantity } of orders) {
      if (quantity > 0) total += price * quantity;
    }
  }
  return total;
}

class Rectangle {
  constructor(width, height) {
    this.width = width;
    this.height = height;
  }

  area() {
    return this.width * this.height;
  }
}

class Triangle extends Rectangle {
  area() {
    return super.area() / 2;
  }
}

class Circle {
  constructor(radius) {
    this.radius = radius;
  }

  area() {
    return Math.PI * this.radius * this.radius;
  }
}

export function methodCalls(rounds) {
  const shapes = Array.from(randomIntegers(1000, 30), (n, i) => {
    if (i % 3 === 0) return new Circle(n);
    return i % 3 === 1 ? new Rectangle(n, n + 1) : new Triangle(n, n + 2);
  });
  let total = 0;
  for (let round = 0; round < rounds; round++) {
    for (let i = 0; i < shapes.length; i++) total += shapes[i].area();
  }
  return Math.round(total);
}

// Larger starts would overflow 32 bits, and the slow floating-point `%` would then hide the cost of the loop itself.
export function collatz(rounds) {
  let steps = 0;
  for (let round = 0; round < rounds; round++) {
    for (let start = 1; start <= 100_000; start++) {
      let n = start;
      while (n !== 1) {
        n = n % 2 === 0 ? n / 2 : 3 * n + 1;
        steps++;
      }
    }
  }
  return steps;
}

export function editDistance(length) {
  const letters = randomIntegers(2 * length, 4);
  const from = letters.subarray(0, length);
  const to = letters.subarray(length);
  let previous = Array.from({ length: length + 1 }, (_, j) => j);
  for (let i = 1; i <= length; i++) {
    const current = [i];
    for (let j = 1; j <= length; j++) {
      const substitution = previous[j - 1] + (from[i - 1] === to[j - 1] ? 0 : 1);
      current.push(Math.min(substitution, previous[j] + 1, current[j - 1] + 1));
    }
    previous = current;
  }
  return previous[length];
}

export function nQueens(n) {
  const columns = [];
  function isSafe(column) {
    for (let row = 0; row < columns.length; row++) {
      const offset = Math.abs(columns[row] - column);
      if (offset === 0 || offset === columns.length - row) return false;
    }
    return true;
  }
  function countSolutions() {
    if (columns.length === n) return 1;
    let solutions = 0;
    for (let column = 0; column < n; column++) {
      if (!isSafe(column)) continue;
      columns.push(column);
      solutions += countSolutions();
      columns.pop();
    }
    return solutions;
  }
  return countSolutions();
}
