const VALUES = {
  M: 1000,
  CM: 900,
  D: 500,
  CD: 400,
  C: 100,
  XC: 90,
  L: 50,
  XL: 40,
  X: 10,
  IX: 9,
  V: 5,
  IV: 4,
  I: 1,
}

export function toRoman(n) {
  if (!Number.isInteger(n) || n < 1 || n > 3999) throw new RangeError(`No Roman numeral for ${n}`)
  let numeral = ''
  for (const [letters, value] of Object.entries(VALUES)) {
    numeral += letters.repeat(Math.floor(n / value))
    n %= value
  }
  return numeral
}
