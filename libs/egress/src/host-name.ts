/** Suffixes that are set aside for private networks, or are commonly used for them. */
const PRIVATE_SUFFIX = /\.(internal|local|localdomain|localhost|arpa|corp|home|lan|intranet|private|svc)$/;
const METADATA = /^(metadata|metadata\.goog|metadata\.google\.internal|instance-data(\.[\w.-]+\.internal)?)$/;

/** Whether a name could be one on the public internet, going by its spelling alone. */
export const isPublicName = (host: string): boolean => host.includes('.') && !PRIVATE_SUFFIX.test(host);

/** The names under which Google's and AWS's clouds serve instance credentials. */
export const isMetadataName = (host: string): boolean => METADATA.test(host);

export const isLoopbackName = (host: string): boolean => /(^|\.)localhost$/.test(host);
