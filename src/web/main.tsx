import './styles/base.css'
import './styles/controls.css'
import { render } from 'preact'
import { App } from './app.js'
import { takeTokenFromLink } from './lib/token.js'

takeTokenFromLink()
addEventListener('hashchange', takeTokenFromLink)
render(<App />, document.body)
