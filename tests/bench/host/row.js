// One line of the table.

export function row(work, against, [ours, theirs], unit, { atLeast, atMost } = {}) {
  const ratio = ours / theirs;
  const target = atLeast ? `${atLeast}× or more` : atMost && `${atMost}× or less`;
  return {
    work,
    against,
    ours,
    theirs,
    unit,
    ratio,
    target,
    met: atLeast ? ratio >= atLeast : ratio <= atMost,
  };
}
