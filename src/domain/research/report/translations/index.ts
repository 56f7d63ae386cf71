import { de } from './de.js'
import { es } from './es.js'
import { fr } from './fr.js'
import { ja } from './ja.js'
import { pt } from './pt.js'
import { zh } from './zh.js'

export const TRANSLATIONS = { de, fr, es, pt, ja, zh }
