import { shellWord } from '../../domain/text.js'
import { AWS_LOGIN, GOOGLE_LOGIN } from './credentials.js'
import type { Endpoint } from './endpoint.js'

/** What to change when a provider refuses access, does not know the model, or cannot be reached. */
export function adviceFor(endpoint: Endpoint | undefined): Record<'access' | 'model' | 'address', string> {
  const usual = {
    access: `Set ${endpoint?.keyVariable ?? 'its key'} to a valid key`,
    model: "Check the model's name and the server's address",
    address: 'Check that the server is up, or choose another model',
  }
  switch (endpoint?.provider) {
    case 'azure':
      return {
        access: `${usual.access} of this resource`,
        model: "Name a deployment of this resource, as azure:DEPLOYMENT, and check the resource's address",
        address: `Check ${endpoint.addressVariable ?? 'AZURE_RESOURCE_NAME'}, or choose another model`,
      }
    case 'bedrock':
      return {
        access: `${AWS_LOGIN}, and allow it bedrock:InvokeModelWithResponseStream on this model in AWS_REGION`,
        model:
          'Check the id, and that AWS_REGION has the model. Many need an inference profile, with "us." or "global." before the id',
        address: 'Check AWS_REGION, or choose another model',
      }
    case 'vertex':
      return {
        access: endpoint.key
          ? usual.access
          : `${GOOGLE_LOGIN}, and check that GOOGLE_CLOUD_PROJECT has Vertex AI enabled`,
        model: "Check the model's name, and that GOOGLE_CLOUD_LOCATION has it",
        address: 'Check GOOGLE_CLOUD_LOCATION, or choose another model',
      }
    case 'ollama':
      return {
        ...usual,
        model: `Run \`ollama pull ${shellWord(endpoint.modelId)}\`, or check the model's name and the server's address`,
        address: 'Check that the server is up, as with `ollama serve`, or choose another model',
      }
    default:
      return usual
  }
}
