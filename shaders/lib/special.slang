// The `special::` functions of torch.special. They use series, recurrences and quadrature in place of fitted tables,
// so one text serves float and double. Only an expression that names one imports them.
module special;

__exported import lib.special32;
__exported import lib.special64;
