// The server's messages are written for programmers. These are the page's words for them.

const REWRITTEN = [
  [/^The collection .* exists/, "A collection with this name exists already. Choose another name."],
  [/needs the role|needs an admin/, "Your key does not allow this."],
  [/mandatory filter/, "Your key is limited to images with certain metadata, which this image would not have."],
  [/HEIC pictures need/, "This server cannot read HEIC pictures yet. Its administrator can add them."],
  [/^Without keys this server/, "This server has no keys, so its page works only at localhost."],
];
const BY_KIND = {
  InvalidArgument: "The server could not use this request.",
  ModelUnavailable: "The server could not get the model that this needs. Its log says why.",
  NotFound: "It is no longer there.",
  PermissionDenied: "Your key does not allow this.",
};
const QUOTED = /'[^']*'|"[^"]*"|\S*\/\S*/g; // names and paths may look like code
const CODE = /\w_\w|`|\w=|\w\(\)|\s--\w/;

/** Sentences that name an argument, a setting or a command are left out. */
export function plainly(message, kind) {
  const [, rewritten] = REWRITTEN.find(([pattern]) => pattern.test(message)) ?? [];
  const sentences = message.split(/(?<=\.)\s+(?=[A-Z])/).filter((each) => !CODE.test(each.replace(QUOTED, "")));
  return rewritten ?? (sentences.join(" ") || (BY_KIND[kind] ?? "The server could not do this. Its log says why."));
}
