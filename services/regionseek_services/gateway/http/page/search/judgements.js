// Which judgements are in force, by the server's rules. One without a `region` judges the whole image.

/** A right image may have a wrong region, but a wrong image has no right one. */
function contradict(one, other) {
  const refusal = one.relevant ? other : one;
  return one.relevant !== other.relevant && (refusal.region === undefined || one.region === other.region);
}

export const judgeTheSame = (one, other) => one.id === other.id && one.region === other.region;
export const sameJudgement = (one, other) => judgeTheSame(one, other) && one.relevant === other.relevant;

/** A judgement overrides earlier ones of its image that it contradicts, or that judge the same region. */
export function inForce(judgements) {
  const byImage = new Map();
  for (const latest of judgements) {
    const earlier = byImage.get(latest.id) ?? [];
    byImage.set(latest.id, [
      ...earlier.filter((each) => !judgeTheSame(each, latest) && !contradict(each, latest)),
      latest,
    ]);
  }
  return [...byImage.values()].flat();
}

/** Of one image's judgements: "right" if any of it is right, otherwise "wrong", and "" if there are none. */
export function verdictOf(judgements = []) {
  if (!judgements.length) return "";
  return judgements.some((each) => each.relevant) ? "right" : "wrong";
}

/** A round as the API takes it. */
export const roundOf = (judgements) =>
  inForce(judgements).map(({ id, relevant, region }) => ({ id, relevant, region }));
