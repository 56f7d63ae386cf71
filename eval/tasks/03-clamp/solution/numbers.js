export function average(values) {
  return values.reduce((sum, value) => sum + value, 0) / values.length
}

export function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high)
}
