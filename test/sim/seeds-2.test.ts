import { testSeeds } from './fuzz/as-tests.ts';

testSeeds(101, 100);
