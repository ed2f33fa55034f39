import { ToolgateError } from '@toolgate/contracts';
import { toolLimit } from '@toolgate/providers';
import { scopeOf, SourceItems, type CallState, type Principal } from '@toolgate/tool-call';
import { Attendants, type Attendant } from '../journal/attendants';
import { adoptRun, type Asker } from '../journal/find-run';
import { Journal } from '../journal/journal';
import { requestDigest } from '../journal/request-digest';
import { runNotFound } from '../journal/run-lease';
import type { Client } from '../ports/client';
import type { EngineParts } from '../ports/engine-parts';
import { CallTranscript } from './call-transcript';
import { callerOf } from './caller-of';
import { Run } from './run';
import type { RunListener, RunOptions, RunOutcome, RunRequest } from './run-request';
import { callTool, openTools, type SingleCall, type ToolListing, type ToolsRequest } from './single-call';
import { ToolOffer, type OfferedRound } from './tool-offer';

/** The one way from any API to a model's rounds and to a source's tools. */
export class RunEngine {
  private readonly attendants: Attendants;

  constructor(private readonly parts: EngineParts) {
    this.attendants = new Attendants(parts);
  }

  /** Starts a run, or continues or replays the one that the request names or is a retry of. */
  async run(
    principal: Principal,
    request: RunRequest,
    options: RunOptions,
    client: Client,
    listener: RunListener,
  ): Promise<RunOutcome> {
    const involvesMcp = request.sources.length > 0 || (await principal.policy()).key.attach.length > 0;
    const asker = this.askerOf(principal, request, options, client);
    const journal = new Journal(asker, this.parts.audit, this.parts.limits.outcomeDelayMs);
    await this.takeUpRun(journal, asker, options, involvesMcp);
    try {
      // A run that was resumed by its id has no entries only if its request failed before any call.
      if (options.resume !== null && !journal.state.start) throw runNotFound();
      const run = new Run(this.parts, { principal, request, options, client, listener, journal, involvesMcp });
      const outcome = await run.perform();
      client.runStatus = outcome.status;
      return outcome;
    } catch (error) {
      if (journal.isHeld) {
        const status = await journal.giveUp();
        // A gateway that has lost the run does not know its status.
        if (!(error instanceof ToolgateError && error.code.startsWith('run_'))) client.runStatus = status;
      }
      throw error;
    } finally {
      await journal.logUncommitted();
      if (journal.isHarmless) this.attendants.markHarmless(asker.attendant());
    }
  }

  async listTools(principal: Principal, request: ToolsRequest, client: Client): Promise<ToolListing> {
    const toolset = await openTools(this.parts, principal, request, client);
    toolset.close();
    return toolset;
  }

  /** What the first round of a run would be given, less the rounds that it would put back. */
  async firstRound(
    principal: Principal,
    request: RunRequest,
    options: RunOptions,
    client: Client,
  ): Promise<OfferedRound> {
    const { sources, search, model } = request;
    const limit = toolLimit(await principal.policy(), model.model);
    const wanted = { ...options, sources, search, unprefixed: false, attach: true };
    const toolset = await openTools(this.parts, principal, wanted, client);
    toolset.close();
    const offer = new ToolOffer(request, toolset, limit);
    const { turns, answered } = request.prompt(offer.all);
    return offer.round({ turns: [...turns, ...(answered?.then ?? [])], toolChoice: offer.toolChoice() });
  }

  callTool(
    principal: Principal,
    request: ToolsRequest,
    call: SingleCall,
    client: Client,
  ): Promise<{ state: CallState; listing: ToolListing }> {
    return callTool(this.parts, principal, request, call, client);
  }

  /** The lists of the sources' resources and prompts. To fetch one is a `callTool` with an `item`. */
  items(principal: Principal, { context, sources }: ToolsRequest, { runId }: Client): SourceItems {
    const { read: transcript } = new CallTranscript(this.parts, principal, context);
    const caller = callerOf(this.parts.store, principal, {
      runId,
      context,
      model: null,
      prompt: () => null,
      transcript,
    });
    return new SourceItems(this.parts.tools, caller, sources);
  }

  /** Call it after the last request has ended. */
  close(): Promise<void> {
    return this.attendants.close();
  }

  private async takeUpRun(journal: Journal, asker: Asker, options: RunOptions, involvesMcp: boolean): Promise<void> {
    const { idempotencyKey, resume, retry, waitUntil } = options;
    const { client } = asker;
    if (resume !== null) return journal.claim({ runId: resume }, waitUntil);
    if (idempotencyKey !== null) return journal.claim({ idempotencyKey }, waitUntil);
    if (!involvesMcp) return;

    const runId = await adoptRun(asker, retry).catch((error: unknown) => {
      if (retry || !(error instanceof ToolgateError) || error.status !== 503) throw error;
      // The model may need no tool, and then the request is served all the same.
      journal.barredBy = error;
      return undefined;
    });
    // The client has asked for no wait, but has no other way to its answer.
    if (runId !== undefined) await journal.claim({ runId }, client.startedAt + this.parts.limits.maxWaitMs);
  }

  private askerOf(principal: Principal, request: RunRequest, { context }: RunOptions, client: Client): Asker {
    let digest: string | undefined;
    let attendant: Attendant | undefined;
    const scope = scopeOf(principal);
    const digestOnce = (): string => (digest ??= requestDigest([request.api, request.identity()]));
    const fingerprint = (): string =>
      requestDigest([scope, digestOnce(), context, request.sources.map(({ headers }) => headers)]);
    return {
      store: this.parts.store,
      attendants: this.attendants,
      scope,
      client,
      leaseMs: this.parts.limits.leaseMs,
      digest: digestOnce,
      attendant: () => (attendant ??= this.attendants.create(fingerprint(), client)),
    };
  }
}
