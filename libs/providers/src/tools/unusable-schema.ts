/** No form of the schema suits the provider. The message says why. */
export class UnusableSchema extends Error {
  override readonly name = 'UnusableSchema';
}
