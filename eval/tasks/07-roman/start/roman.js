export function toRoman(n) {
  return 'I'.repeat(n)
}
