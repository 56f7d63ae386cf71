export const words = (text) => (text.match(/[a-z]+/gi) ?? []).map((word) => word.toLowerCase())
