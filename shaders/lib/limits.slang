// The ends of each compute type's order. The argument only picks the type.
module limits;

public float highest(float type) { return asfloat(0x7f800000); }
public double highest(double type) { return bit_cast<double>(0x7ff0000000000000ull); }
public int highest(int type) { return int.maxValue; }
public int64_t highest(int64_t type) { return int64_t.maxValue; }

public float lowest(float type) { return asfloat(0xff800000); }
public double lowest(double type) { return bit_cast<double>(0xfff0000000000000ull); }
public int lowest(int type) { return int.minValue; }
public int64_t lowest(int64_t type) { return int64_t.minValue; }
