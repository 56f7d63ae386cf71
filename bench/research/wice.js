import { createHash } from 'node:crypto'
import { join } from 'node:path'
import { readJson } from './waggle.js'

const TARGET = { 'not supported': 0.5, supported: 0.2 }
const SEED = 1

const rankOf = ({ claim }) => createHash('sha256').update(`${SEED} ${claim}`).digest('hex')

async function audited(waggle, claims, env) {
  const result = await waggle.audit(
    claims.map(({ claim, quote }) => ({ claim, quote })),
    env,
  )
  return claims.map((claim, index) => ({ ...claim, verdict: result.claims[index].verdict }))
}

function score(claims) {
  const row = (rows) => {
    const count = (name) => rows.filter(({ verdict }) => verdict === name).length
    const refused = count('unsupported')
    return {
      claims: rows.length,
      refused,
      share: +(refused / rows.length).toFixed(3),
      unjudged: count('unjudged'),
    }
  }
  return {
    'not supported': row(claims.filter(({ label }) => label !== 'supported')),
    supported: row(claims.filter(({ label }) => label === 'supported')),
  }
}

/** `folder` holds claims.json. With a sample's size, WAGGLE_JUDGE_MODEL judges that many of the claims that the rules pass. */
export async function wice(waggle, folder, [sampleSize] = []) {
  const checked = await audited(waggle, await readJson(join(folder, 'claims.json')))
  const scores = score(checked)
  console.log('The rules alone')
  console.table(scores, ['claims', 'refused', 'share'])
  if (scores['not supported'].share < TARGET['not supported'] || scores.supported.share > TARGET.supported) {
    console.error('Missed the target:', TARGET)
    process.exitCode = 1
  }
  if (sampleSize === undefined) return

  const sample = checked
    .filter(({ verdict }) => verdict !== 'unsupported')
    .sort((one, other) => rankOf(one).localeCompare(rankOf(other)))
    .slice(0, sampleSize)
  const env = Object.entries(process.env).filter(([name]) =>
    /^WAGGLE_(JUDGE|BASE|MODEL_IDLE)|_API_KEY$/.test(name),
  )
  if (!process.env.WAGGLE_JUDGE_MODEL) throw new Error('Set WAGGLE_JUDGE_MODEL to judge a sample.')
  console.log(`The judge ${process.env.WAGGLE_JUDGE_MODEL}, on claims that the rules pass`)
  console.table(score(await audited(waggle, sample, Object.fromEntries(env))))
}
