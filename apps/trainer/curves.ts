export { loadCurveRows } from '../../lib/datasets/curve-rows.ts';
export { CURVE_SETTINGS } from '../../lib/domain/curves.ts';
