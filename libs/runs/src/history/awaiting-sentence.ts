/** What a run that waits says in place of an answer. */
export function awaitingSentence(runId: string): string {
  return `This request is waiting for approval of a tool call. Once that is decided, send the same request again with the header "x-toolgate-run: ${runId}".`;
}
