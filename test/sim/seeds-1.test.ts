import { testSeeds } from './fuzz/as-tests.ts';

testSeeds(1, 100);
