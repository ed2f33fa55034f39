import { Module } from '@nestjs/common';
import { ConfigDocuments } from './config-documents';
import { DocumentController } from './document.controller';

@Module({ controllers: [DocumentController], providers: [ConfigDocuments] })
export class DocumentModule {}
